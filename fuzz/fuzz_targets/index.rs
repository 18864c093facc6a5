//! A cache with edits in it must be read or rebuilt. The edits go into the file as it is, or into a pack with its
//! checksums made right again, which no chance damage would get past.
#![no_main]

#[allow(dead_code)]
#[path = "../../src/index/store.rs"]
mod store;

use std::path::Path;
use std::process::Command;

use clonegate::git::Repository;
use clonegate::index::{FingerprintQuery, Unwritable, fingerprint, with_index};
use clonegate::model::{Device, Model};
use clonegate::snapshot::{FunctionId, Snapshot};
use clonegate::syntax;

const FILE: &str = "index.sqlite";

struct Fixture {
    repository: Repository,
    /// It lacks the blobs, so a rebuild does not run the model, which would be most of the time.
    empty: Repository,
    model: Model,
    cache: Vec<u8>,
    _folder: tempfile::TempDir,
}

/// Which part, where in it, how many bytes go, and which come.
type Edit = (u8, u32, u8, Vec<u8>);

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.c"), "int f(int a) { g(a); h(a); return a; } int k() { return 1; }")
            .unwrap();
        std::fs::write(folder.path().join("b.c"), "int m(int b) { g(b); h(b); return b; }").unwrap();
        for words in [
            "init --quiet",
            "init --quiet --bare .git/empty",
            "add .",
            "-c user.name=a -c user.email=a@example.invalid commit --quiet -m a",
        ] {
            assert!(Command::new("git").current_dir(&folder).args(words.split(' ')).status().unwrap().success());
        }
        let (repository, cache) = (Repository::open(folder.path(), vec![".c"]).unwrap(), folder.path().join("cache"));
        let model = Model::load(None, Device::Cpu).unwrap();
        let empty = Repository::open(&folder.path().join(".git/empty"), Vec::new()).unwrap();
        let fixture = Self { repository, empty, model, cache: Vec::new(), _folder: folder };
        fixture.look_up(&cache, &fixture.repository);
        Self { cache: std::fs::read(cache.join(FILE)).unwrap(), ..fixture }
    }

    fn look_up(&self, cache: &Path, blobs: &Repository) {
        let files = self.repository.files(self.repository.commit("HEAD").unwrap()).unwrap();
        let indexed = Snapshot::new(files.clone(), blobs.blobs().unwrap());
        let snapshot = Snapshot::new(files, self.repository.blobs().unwrap());
        let own = FunctionId { file: 0, ordinal: 0 };
        let function = snapshot.function(own).unwrap().unwrap().function;
        let statements = fingerprint::of_statements(&function, |_| true);
        let query = FingerprintQuery { own, body: fingerprint::of_body(&function), statements };
        let found = with_index(
            cache,
            &indexed,
            &self.model,
            Unwritable::UseMemory,
            |_| {},
            |index| {
                let nearest = index.nearest(&[(own, vec![1.0; self.model.dimensions()])], 4)?;
                Ok([index.sharing(&[&query], 4)?, nearest].concat().concat())
            },
        );
        for hit in found.expect("no cache stops a check") {
            snapshot.function(hit.function).unwrap();
        }
    }
}

fn apply(edits: &[Edit], parts: &mut [Vec<u8>]) {
    for (part, at, removed, inserted) in edits {
        let bytes = &mut parts[*part as usize % parts.len()];
        let at = *at as usize % (bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + *removed as usize), inserted.iter().copied());
    }
}

fn edit_pack(folder: &Path, edits: &[Edit]) {
    let database = rusqlite::Connection::open(folder.join(FILE)).unwrap();
    let version: i64 = database.query_row("SELECT version FROM pack", [], |row| row.get(0)).unwrap();
    let store = store::Store::open(folder, version as u64).unwrap();
    let pack = store.packs().unwrap()[0];
    let mut parts = vec![store.directory(pack).unwrap()];
    parts.extend((0..).map_while(|page| store.page(pack, page).ok()));
    apply(edits, &mut parts);
    store.write(Some((&parts[0], &parts[1..])), &[pack]).unwrap();
}

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<Edit>)| {
    thread_local!(static FIXTURE: Fixture = Fixture::new());
    let ((is_in_pack, edits), folder) = (input, tempfile::tempdir().unwrap());
    FIXTURE.with(|fixture| {
        let mut file = [fixture.cache.clone()];
        apply(if is_in_pack { &[] } else { &edits }, &mut file);
        std::fs::write(folder.path().join(FILE), &file[0]).unwrap();
        if is_in_pack {
            edit_pack(folder.path(), &edits);
        }
        fixture.look_up(folder.path(), &fixture.empty);
    });
});
