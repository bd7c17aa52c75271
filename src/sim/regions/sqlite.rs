//! A save in a SQLite database.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, OptionalExtension, params};

use super::{
    Changes, RegionChange, Store,
    record::{VERSION, damaged, newer},
};
use crate::{
    error::{Error, SaveFault},
    landscape::Region,
};

/// "Rock" in ASCII.
const APPLICATION_ID: i32 = 0x526f_636b;
/// For a process that has just been killed to let go of the file.
const LOCK_PATIENCE: Duration = Duration::from_millis(250);
const SCHEMA: &str = "
    CREATE TABLE header (id INTEGER PRIMARY KEY CHECK (id = 0), bytes BLOB NOT NULL);
    CREATE TABLE frames (id INTEGER PRIMARY KEY, x INTEGER NOT NULL, z INTEGER NOT NULL, bytes BLOB NOT NULL);
    CREATE INDEX frames_of_region ON frames (x, z);
";

/// A save on disk, for [`Simulation::save`](crate::Simulation::save) and [`load`](crate::Simulation::load).
///
/// Each save is one transaction, so a crash or a full disk leaves the one before. The file is locked until
/// the last clone is dropped, and a streamed world keeps a clone.
///
/// ```
/// # use rockfield::{*, glam::Vec3, hecs::World, rapier3d::prelude::PhysicsWorld};
/// # let (mut world, mut physics) = (World::new(), PhysicsWorld::default());
/// # let mut rocks = Simulation::new(Settings::default(), Some(Ground::flat(100.0)?), Shapes::generate(1))?;
/// # let folder = tempfile::tempdir().unwrap();
/// let file = SaveFile::open(&folder.path().join("game.save"))?;
/// if rocks.load(&mut world, &file)?.is_none() {
///     rocks.scatter(&mut world, &Scatter::new(1000))?;
/// }
/// rocks.save(&mut world, &file, b"level 1")?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct SaveFile(Arc<Database>);

struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl std::fmt::Debug for SaveFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("SaveFile").field(&self.0.path).finish()
    }
}

impl SaveFile {
    /// Opens a save, or makes an empty one if there is no such file. It refuses any other kind of file, a newer
    /// or a damaged save, and one that is open elsewhere, and leaves those as they are.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        // SQLite gives a meaning to names such as `:memory:` and `file:a`.
        let absolute = std::path::absolute(path).map_err(|error| in_file(path, Error::save(SaveFault::Io, error)))?;
        if absolute.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(in_file(path, not_a_save()));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let connection = Connection::open_with_flags(absolute, flags).map_err(|error| in_file(path, explain(error)))?;
        let file = Self(Arc::new(Database { path: path.to_owned(), connection: Mutex::new(connection) }));
        file.with(|connection| {
            connection.busy_timeout(LOCK_PATIENCE)?;
            if let Err(refusal) = identify(connection)? {
                return Ok(Err(refusal));
            }
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA trusted_schema = OFF")?;
            if !connection.is_readonly(MAIN_DB)? {
                connection.execute_batch("BEGIN EXCLUSIVE; ROLLBACK")?;
            }
            let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
            Ok(if verdict == "ok" { Ok(()) } else { Err(damaged("its pages do not fit together")) })
        })?
        .map_err(|refusal| in_file(path, refusal))?;
        Ok(file)
    }

    /// Where it was opened.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    fn with<T>(&self, act: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let mut connection = self.0.connection.lock().unwrap_or_else(PoisonError::into_inner);
        act(&mut connection).map_err(|error| in_file(&self.0.path, explain(error)))
    }
}

fn is_blank(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))
}

/// Refuses a database that is not one of our saves, or is a newer one.
fn identify(connection: &Connection) -> rusqlite::Result<Result<(), Error>> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let (application, version) = (pragma("application_id")?, pragma("user_version")?);
    // SQLite takes a file of one byte for an empty one.
    let length = connection.path().and_then(|path| std::fs::metadata(path).ok()).map_or(0, |file| file.len());
    Ok(match application == i64::from(APPLICATION_ID) {
        true if version > i64::from(VERSION) => Err(newer(version)),
        true => Ok(()),
        false if length == 0 => Ok(()),
        false => Err(not_a_save()),
    })
}

fn not_a_save() -> Error {
    Error::save(SaveFault::NotASave, "this is not a rockfield save: name one, or a file that does not exist yet")
}

fn explain(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => not_a_save(),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            Error::save(SaveFault::Locked, "the save is locked: close the program that has it open")
        }
        Some(ErrorCode::DiskFull) => Error::save(SaveFault::DiskFull, "the disk is full, so the save stays as it was"),
        Some(ErrorCode::SystemIoFailure) => Error::save(
            SaveFault::Io,
            "the disk failed or refused a write, so the save stays as it was: check its free space and limits",
        ),
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => Error::save(
            SaveFault::Io,
            "the save cannot be written: check that its folder exists, and that both may be written",
        ),
        // Our statements are sound, so what else fails does so on a table or a value that has been changed.
        _ => damaged(error),
    }
}

fn in_file(path: &Path, error: Error) -> Error {
    match error {
        Error::Save { fault, message } => Error::save(fault, format_args!("{}: {message}", path.display())),
        other => other,
    }
}

impl Store for SaveFile {
    fn header(&self) -> Result<Option<Vec<u8>>, Error> {
        self.with(|connection| match is_blank(connection)? {
            true => Ok(None),
            // A save that has lost its header must not pass for an empty one.
            false => Ok(Some(
                connection.query_row("SELECT bytes FROM header", [], |row| row.get(0)).optional()?.unwrap_or_default(),
            )),
        })
    }

    fn regions(&self) -> Result<Vec<Region>, Error> {
        self.with(|connection| {
            if is_blank(connection)? {
                return Ok(Vec::new());
            }
            let mut select = connection.prepare("SELECT DISTINCT x, z FROM frames")?;
            select.query_map([], |row| Ok(Region { x: row.get(0)?, z: row.get(1)? }))?.collect()
        })
    }

    fn region(&self, Region { x, z }: Region) -> Result<Vec<u8>, Error> {
        self.with(|connection| {
            let mut select = connection.prepare("SELECT bytes FROM frames WHERE x = ? AND z = ? ORDER BY id")?;
            let frames: rusqlite::Result<Vec<Vec<u8>>> = select.query_map([x, z], |row| row.get(0))?.collect();
            Ok(frames?.concat())
        })
    }

    fn write(&self, changes: &Changes) -> Result<(), Error> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            if is_blank(&transaction)? {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", VERSION)?;
            } else if changes.clears {
                transaction.execute("DELETE FROM frames", [])?;
            }
            {
                let mut delete = transaction.prepare("DELETE FROM frames WHERE x = ? AND z = ?")?;
                let mut insert = transaction.prepare("INSERT INTO frames (x, z, bytes) VALUES (?, ?, ?)")?;
                for &RegionChange { region: Region { x, z }, appends, ref bytes } in &changes.regions {
                    if !appends {
                        delete.execute([x, z])?;
                    }
                    insert.execute(params![x, z, bytes])?;
                }
            }
            transaction.execute("REPLACE INTO header VALUES (0, ?)", [&changes.header])?;
            transaction.commit()
        })
    }
}
