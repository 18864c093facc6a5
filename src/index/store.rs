//! Packs and their pages in SQLite, which makes each write atomic and lets several runs share the file.
//! SQLite does not notice a flipped bit, so every row carries a checksum.

use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::syntax::hash_of;

const SCHEMA: &str = "
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    PRAGMA trusted_schema = OFF;
    CREATE TABLE IF NOT EXISTS pack (id INTEGER PRIMARY KEY, version INTEGER NOT NULL, directory BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS page (
        pack INTEGER NOT NULL, number INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (pack, number)
    );";

/// The checksum of a pack's directory.
pub type PackId = i64;

#[derive(Debug)]
pub enum CacheError {
    /// Starting the cache afresh will help.
    Damaged(String),
    /// It is read-only, full or locked.
    Unavailable(String),
}

impl std::fmt::Display for CacheError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Damaged(cause) => write!(f, "is damaged ({cause})"),
            Self::Unavailable(cause) => write!(f, "cannot be used ({cause})"),
        }
    }
}

impl std::error::Error for CacheError {}

impl From<rusqlite::Error> for CacheError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(
                DatabaseBusy | DatabaseLocked | ReadOnly | DiskFull | CannotOpen | PermissionDenied | SystemIoFailure,
            ) => Self::Unavailable(error.to_string()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}

impl From<postcard::Error> for CacheError {
    fn from(error: postcard::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

pub struct Store {
    connection: Connection,
    /// Stands for the analysis and the model. Packs of any other version are ignored, then dropped.
    version: u64,
}

impl Store {
    pub fn open(folder: &Path, version: u64) -> Result<Self, CacheError> {
        std::fs::create_dir_all(folder).map_err(|error| CacheError::Unavailable(error.to_string()))?;
        // Another run may be creating the file, and SQLite does not wait for that.
        let _creating = std::fs::File::open(folder).inspect(|folder| drop(folder.lock()));
        Self::new(Connection::open(file_in(folder, ""))?, version)
    }

    /// Takes no lock and creates no file. If another run is writing, the checksums show it.
    pub fn read_only(folder: &Path, version: u64) -> Result<Self, CacheError> {
        let file = file_in(folder, "");
        std::fs::metadata(&file).map_err(|error| CacheError::Unavailable(format!("{}: {error}", file.display())))?;
        let address =
            format!("file:{}?immutable=1", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let connection =
            Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        connection.execute_batch("PRAGMA trusted_schema = OFF")?;
        Ok(Self { connection, version })
    }

    pub fn in_memory(version: u64) -> Result<Self, CacheError> {
        Self::new(Connection::open_in_memory()?, version)
    }

    fn new(connection: Connection, version: u64) -> Result<Self, CacheError> {
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self { connection, version })
    }

    /// A file that cannot be removed shows itself at the next opening.
    pub fn discard(folder: &Path) {
        for suffix in ["", "-wal", "-shm"] {
            std::fs::remove_file(file_in(folder, suffix)).ok();
        }
    }

    /// From here on, nothing that other runs write or remove is seen.
    pub fn freeze(&self) -> Result<(), CacheError> {
        Ok(self.connection.execute_batch("BEGIN")?)
    }

    pub fn thaw(&self) -> Result<(), CacheError> {
        Ok(self.connection.execute_batch("COMMIT")?)
    }

    pub fn packs(&self) -> Result<Vec<PackId>, CacheError> {
        let mut select = self.connection.prepare_cached("SELECT id FROM pack WHERE version = ?")?;
        Ok(select.query_map([self.version as i64], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn has_other_versions(&self) -> Result<bool, CacheError> {
        Ok(self.connection.prepare("SELECT id FROM pack WHERE version != ?")?.exists([self.version as i64])?)
    }

    pub fn directory(&self, pack: PackId) -> Result<Vec<u8>, CacheError> {
        let mut select = self.connection.prepare_cached("SELECT directory FROM pack WHERE id = ?")?;
        let directory: Vec<u8> = select.query_row([pack], |row| row.get(0))?;
        let is_whole = pack == self.pack_id(&directory);
        is_whole.then_some(directory).ok_or_else(|| CacheError::Damaged("a directory has changed".into()))
    }

    pub fn page(&self, pack: PackId, number: u32) -> Result<Vec<u8>, CacheError> {
        let mut select =
            self.connection.prepare_cached("SELECT checksum, data FROM page WHERE pack = ? AND number = ?")?;
        let row = select.query_row(params![pack, number], |row| <(i64, Vec<u8>)>::try_from(row)).optional()?;
        let page = row.filter(|(stored, data)| *stored == checksum(pack, number, data));
        page.map(|(_, data)| data).ok_or_else(|| CacheError::Damaged("a page is missing or has changed".into()))
    }

    /// Adds a pack's directory and pages, and removes the packs that it replaces, all or nothing.
    pub fn write(&self, pack: Option<(&[u8], &[Vec<u8>])>, replaced: &[PackId]) -> Result<(), CacheError> {
        let (id, version) = (pack.map(|(directory, _)| self.pack_id(directory)), self.version as i64);
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        let foreign = transaction.execute("DELETE FROM pack WHERE version != ?", [version])?;
        if foreign > 0 {
            transaction.execute("DELETE FROM page WHERE pack NOT IN (SELECT id FROM pack)", [])?;
        }
        for old in replaced.iter().chain(&id) {
            transaction.execute("DELETE FROM pack WHERE id = ?", [old])?;
            transaction.execute("DELETE FROM page WHERE pack = ?", [old])?;
        }
        if let Some((id, (directory, pages))) = id.zip(pack) {
            transaction.execute("INSERT INTO pack VALUES (?, ?, ?)", params![id, version, directory])?;
            for (data, number) in pages.iter().zip(0..) {
                let mut insert = transaction.prepare_cached("INSERT INTO page VALUES (?, ?, ?, ?)")?;
                insert.execute(params![id, number, checksum(id, number, data), data])?;
            }
        }
        Ok(transaction.commit()?)
    }

    fn pack_id(&self, directory: &[u8]) -> PackId {
        xxh3_64_with_seed(directory, self.version) as i64
    }
}

fn checksum(pack: PackId, number: u32, data: &[u8]) -> i64 {
    xxh3_64_with_seed(data, hash_of([pack as u64, number.into()])) as i64
}

fn file_in(folder: &Path, suffix: &str) -> PathBuf {
    folder.join(format!("index.sqlite{suffix}"))
}
