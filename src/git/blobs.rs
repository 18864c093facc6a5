//! Reads objects, from any thread.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use anyhow::{Result, anyhow};
use git2::{ErrorCode, ObjectFormat, Odb, Oid};
use rustc_hash::FxHashMap;

use super::Repository;

/// libgit2 unpacks one object at a time on each handle, so threads are spread over this many.
const HANDLES: usize = 8;

pub struct Blobs<'repo> {
    objects: Odb<'repo>,
    more_handles: [OnceLock<Option<Odb<'static>>>; HANDLES],
    folder: PathBuf,
    format: ObjectFormat,
    /// Changed files of the work tree, which are not written to the repository.
    pub(super) unstored: FxHashMap<Oid, Vec<u8>>,
    missed: &'repo Mutex<Vec<Oid>>,
}

impl Repository {
    pub fn blobs(&self) -> Result<Blobs<'_>> {
        Ok(Blobs {
            objects: self.git.odb()?,
            more_handles: Default::default(),
            folder: self.git.commondir().join("objects"),
            format: self.git.object_format(),
            unstored: FxHashMap::default(),
            missed: &self.missed,
        })
    }
}

impl Blobs<'_> {
    /// `None` if the clone lacks the object, as a partial clone may.
    pub fn read(&self, object: Oid) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.unstored.get(&object) {
            return Ok(Some(bytes.clone()));
        }
        match self.handle().read(object) {
            Ok(object) => Ok(Some(object.data().to_vec())),
            Err(error) if error.code() == ErrorCode::NotFound => {
                self.missed.lock().expect("a push cannot panic").push(object);
                Ok(None)
            }
            Err(error) => {
                Err(anyhow!("cannot read object {object}: {}\nCheck the repository with `git fsck`.", error.message()))
            }
        }
    }

    fn handle(&self) -> &Odb<'_> {
        let open = || {
            let handle = Odb::new_ext(self.format).ok()?;
            handle.add_disk_alternate(self.folder.to_str()?).ok().map(|()| handle)
        };
        let thread = rayon::current_thread_index().filter(|&thread| thread > 0);
        thread
            .and_then(|thread| self.more_handles[thread % HANDLES].get_or_init(open).as_ref())
            .unwrap_or(&self.objects)
    }
}
