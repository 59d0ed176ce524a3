-- What has been added to each bucket since its last seal, keyed by the SHA-256 of the job's id and the seal's path.
CREATE TABLE IF NOT EXISTS weir_unsealed (
  job           {name} NOT NULL,
  seal_sha256   {name} NOT NULL,
  commit_number BIGINT NOT NULL,
  topic         {name} NOT NULL,
  start_micros  BIGINT NOT NULL,
  end_micros    BIGINT NOT NULL,
  row_count     BIGINT NOT NULL,
  pieces        INTEGER NOT NULL,
  redone        INTEGER NOT NULL,
  PRIMARY KEY (job, seal_sha256)
) {options};

-- The seals for which on_seal has not yet succeeded.
CREATE TABLE IF NOT EXISTS weir_unannounced (
  job           {name} NOT NULL,
  commit_number BIGINT NOT NULL,
  ordinal       INTEGER NOT NULL,
  PRIMARY KEY (job, commit_number, ordinal)
) {options};
