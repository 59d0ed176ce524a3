-- Each version of the fields that were inferred for a topic.
CREATE TABLE IF NOT EXISTS weir_schemas (
  job           {name} NOT NULL,
  topic         {name} NOT NULL,
  version       INTEGER NOT NULL,
  commit_number BIGINT NOT NULL,
  fields        {text} NOT NULL,
  PRIMARY KEY (job, topic, version)
) {options};

-- The files that a later commit has replaced.
CREATE TABLE IF NOT EXISTS weir_retired (
  job           {name} NOT NULL,
  commit_number BIGINT NOT NULL,
  ordinal       INTEGER NOT NULL,
  file_commit   BIGINT NOT NULL,
  file_ordinal  INTEGER NOT NULL,
  kind          {name} NOT NULL,
  staged_path   {text} NOT NULL,
  path          {text} NOT NULL,
  size          BIGINT NOT NULL,
  row_count     BIGINT NOT NULL,
  PRIMARY KEY (job, commit_number, ordinal),
  UNIQUE (job, file_commit, file_ordinal)
) {options};
