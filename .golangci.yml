version: "2"

run:
  build-tags: [services]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [depguard], path: '^test/|_test\.go$'} # tests may import anything
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    # Imports point down. The rules are the layers, from the top: each denies its
    # own packages to the files of all the layers below it.
    depguard:
      rules:
        server:
          files: ["**/internal/**", "!**/internal/server/**"]
          deny: [pkg: github.com/weir/weir/internal/server]
        app-demo:
          files: ["**/internal/{audit,engine,sink,state,broker,consume,produce,offsets,migrate,plan,ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/app, pkg: github.com/weir/weir/internal/demo]
        audit:
          files: ["**/internal/{engine,sink,state,broker,consume,produce,offsets,migrate,plan,ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/audit]
        engine:
          files: ["**/internal/{sink,state,broker,consume,produce,offsets,migrate,plan,ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/engine]
        sink:
          files: ["**/internal/{state,broker,consume,produce,offsets,migrate,plan,ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/sink]
        broker:
          files: ["**/internal/{consume,produce,offsets,migrate,plan,ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/broker]
        consume-produce-offsets:
          files: ["**/internal/{plan,ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/consume, pkg: github.com/weir/weir/internal/produce, pkg: github.com/weir/weir/internal/offsets, pkg: github.com/weir/weir/internal/migrate]
        plan:
          files: ["**/internal/{ledger,source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/plan]
        ledger:
          files: ["**/internal/{source,sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/ledger]
        source:
          files: ["**/internal/{sqldb,store,draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/source]
        sqldb-store:
          files: ["**/internal/{draft,decode,infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/sqldb, pkg: github.com/weir/weir/internal/store]
        draft-decode:
          files: ["**/internal/{infer,transform,format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/draft, pkg: github.com/weir/weir/internal/decode]
        infer-transform:
          files: ["**/internal/{format,job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/infer, pkg: github.com/weir/weir/internal/transform]
        format:
          files: ["**/internal/{job,bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/format]
        job:
          files: ["**/internal/{bucket,timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/job]
        bucket:
          files: ["**/internal/{timefmt,spool,retry,halt,record,number}/**"]
          deny: [pkg: github.com/weir/weir/internal/bucket]
        timefmt-spool-retry:
          files: ["**/internal/{halt,record,number}/**"]
          deny:
            - pkg: github.com/weir/weir/internal/timefmt
            - pkg: github.com/weir/weir/internal/spool
            - pkg: github.com/weir/weir/internal/retry
        halt-record:
          files: ["**/internal/number/**"]
          deny: [pkg: github.com/weir/weir/internal/halt, pkg: github.com/weir/weir/internal/record]
        back-ends: # only app and demo choose among them
          files: ["$all", "!**/internal/{app,demo}/**", "!**/internal/source/{kafka,kinesis}/**", "!**/internal/sink/iceberg/*"] # an Iceberg table's files are Parquet
          deny:
            - pkg: github.com/weir/weir/internal/source/kafka
            - pkg: github.com/weir/weir/internal/source/kinesis
            - pkg: github.com/weir/weir/internal/broker
            - pkg: github.com/weir/weir/internal/store/local
            - pkg: github.com/weir/weir/internal/store/hdfs
            - pkg: github.com/weir/weir/internal/store/s3
            - pkg: github.com/weir/weir/internal/format/parquet
