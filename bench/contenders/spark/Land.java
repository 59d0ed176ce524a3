import static org.apache.spark.sql.functions.expr;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/** Lands the headline with Structured Streaming. It is Java so that no Python process adds to its cost. */
public final class Land {
  private static final String FIELDS = "id BIGINT, createTime BIGINT, event STRING, country STRING, uuid STRING, url STRING,"
      + " ua STRING, userId BIGINT, status INT, bytes BIGINT, price DOUBLE, ok BOOLEAN";

  public static void main(String[] args) throws Exception {
    try (SparkSession spark = session()) {
      spark.readStream().format("kafka")
          .option("kafka.bootstrap.servers", System.getenv("BROKERS"))
          .option("subscribe", System.getenv("TOPIC"))
          .option("startingOffsets", "earliest")
          .option("kafka.isolation.level", "read_committed")
          .option("kafka.max.poll.records", "10000")
          .load()
          .selectExpr("from_json(CAST(value AS STRING), '" + FIELDS + "') AS parsed")
          .select("parsed.*")
          .withColumn("hour_number", expr("createTime DIV 3600000"))
          .withColumn("createTime", expr("timestamp_millis(createTime)"))
          .writeStream().format("parquet")
          .option("compression", "snappy")
          .option("checkpointLocation", "checkpoints")
          .partitionBy("hour_number")
          .trigger(Trigger.AvailableNow())
          .start(System.getenv("SINK"))
          .awaitTermination();
    }
  }

  private static SparkSession session() {
    return SparkSession.builder()
        .master("local[*]")
        .config("spark.ui.enabled", false)
        .config("spark.log.level", "WARN")
        // With a writer open for each hour, Spark need not sort the rows first.
        .config("spark.sql.maxConcurrentOutputFileWriters", 24)
        .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
        .getOrCreate();
  }
}
