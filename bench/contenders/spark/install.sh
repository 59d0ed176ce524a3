# shellcheck shell=bash
version=4.3.0 # that of the PySpark whose jars it runs on
need java javac
provide spark-kafka from_maven org.apache.spark:spark-sql-kafka-0-10_2.13:$version
ln -sfn "${WEIR_TEST_PYTHON%/bin/*}"/lib/python3*/site-packages/pyspark/jars "$built/spark-jars"
javac -proc:none -nowarn -cp "$built/spark-jars/*" -d "$built/spark" bench/contenders/spark/Land.java
echo "Spark $version"
