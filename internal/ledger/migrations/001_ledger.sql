-- One row a job. Every commit updates it, which puts the job's commits in order.
CREATE TABLE IF NOT EXISTS weir_jobs (
  name        {name} NOT NULL PRIMARY KEY,
  id          {name} NOT NULL,
  fingerprint {text} NOT NULL,
  started     BOOLEAN NOT NULL,
  last_commit BIGINT NOT NULL,
  last_cursor BIGINT NOT NULL,
  landed      BIGINT NOT NULL,
  rejected    BIGINT NOT NULL,
  dropped     BIGINT NOT NULL,
  files       BIGINT NOT NULL,
  revision    BIGINT NOT NULL,
  sink_commit BIGINT NOT NULL,
  sink_files  BIGINT NOT NULL,
  late        BIGINT NOT NULL,
  redone      BIGINT NOT NULL,
  horizon_micros BIGINT NOT NULL,
  folded         BIGINT NOT NULL,
  folded_files   BIGINT NOT NULL,
  suspended_ms   BIGINT NOT NULL,
  suspended_note {text} NOT NULL
) {options};

CREATE TABLE IF NOT EXISTS weir_cursors (
  job              {name} NOT NULL,
  id               BIGINT NOT NULL,
  version          BIGINT NOT NULL,
  topic            {name} NOT NULL,
  partition_number INTEGER NOT NULL,
  cluster_id       {name} NOT NULL,
  topic_id         {name} NOT NULL,
  first_offset     BIGINT NOT NULL,
  next_offset      BIGINT NOT NULL,
  end_offset       BIGINT,
  token            {name} NOT NULL,
  newest_micros    BIGINT NOT NULL,
  opening_micros   BIGINT NOT NULL,
  followed         BOOLEAN NOT NULL,
  retired          BOOLEAN NOT NULL,
  PRIMARY KEY (job, id)
) {options};

CREATE TABLE IF NOT EXISTS weir_commits (
  job          {name} NOT NULL,
  number       BIGINT NOT NULL,
  id           {name} NOT NULL UNIQUE,
  kind         {name} NOT NULL,
  committed_ms BIGINT NOT NULL,
  note         {text} NOT NULL,
  terms        {text} NOT NULL,
  PRIMARY KEY (job, number)
) {options};

-- The commits whose files are not all visible yet.
CREATE TABLE IF NOT EXISTS weir_unpublished (
  job           {name} NOT NULL,
  commit_number BIGINT NOT NULL,
  PRIMARY KEY (job, commit_number)
) {options};

CREATE TABLE IF NOT EXISTS weir_spans (
  job           {name} NOT NULL,
  commit_number BIGINT NOT NULL,
  ordinal       INTEGER NOT NULL,
  cursor_id     BIGINT NOT NULL,
  kind          {name} NOT NULL,
  first_offset  BIGINT NOT NULL,
  next_offset   BIGINT NOT NULL,
  landed        BIGINT NOT NULL,
  rejected      BIGINT NOT NULL,
  dropped       BIGINT NOT NULL,
  PRIMARY KEY (job, commit_number, ordinal)
) {options};

CREATE TABLE IF NOT EXISTS weir_files (
  job           {name} NOT NULL,
  commit_number BIGINT NOT NULL,
  ordinal       INTEGER NOT NULL,
  kind          {name} NOT NULL,
  topic         {name} NOT NULL,
  bucket        {text} NOT NULL,
  staged_path   {text} NOT NULL,
  path          {text} NOT NULL,
  size          BIGINT NOT NULL,
  row_count     BIGINT NOT NULL,
  crc32c        BIGINT NOT NULL,
  hidden        BOOLEAN NOT NULL,
  forgotten     BOOLEAN NOT NULL,
  newest_micros BIGINT NOT NULL,
  seal_sha256   {name} NOT NULL,
  detail        {text} NOT NULL,
  PRIMARY KEY (job, commit_number, ordinal),
  UNIQUE (seal_sha256, commit_number, ordinal, job)
) {options};

-- The counters behind fixed file names, keyed by the SHA-256 of the unnumbered name.
CREATE TABLE IF NOT EXISTS weir_names (
  job         {name} NOT NULL,
  name_sha256 {name} NOT NULL,
  next_number BIGINT NOT NULL,
  PRIMARY KEY (job, name_sha256)
) {options};
