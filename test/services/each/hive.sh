# shellcheck shell=bash
# Hive's JSON SerDe, in the version of the Hive inside Spark, which has all that it needs.

hive_install() { provide hive lone_jar org.apache.hive.hcatalog:hive-hcatalog-core:2.3.10; }

lone_jar() {
  need mvn
  mvn --batch-mode --quiet -Dartifact="$2" -DoutputDirectory="$1/jars" dependency:copy
}

hive_export() { export WEIR_TEST_HIVE_JARS=$cache/hive/jars; }
