import static org.apache.iceberg.types.Types.NestedField.optional;

import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;

/** The Iceberg table bench.events, as Weir would make it. Flink's SQL cannot partition by hour(). */
final class HourlyTable {
  static Table create(String warehouse) {
    Schema schema = new Schema(
        optional(1, "id", Types.LongType.get()),
        optional(2, "createTime", Types.TimestampType.withZone()),
        optional(3, "event", Types.StringType.get()),
        optional(4, "country", Types.StringType.get()),
        optional(5, "uuid", Types.StringType.get()),
        optional(6, "url", Types.StringType.get()),
        optional(7, "ua", Types.StringType.get()),
        optional(8, "userId", Types.LongType.get()),
        optional(9, "status", Types.IntegerType.get()),
        optional(10, "bytes", Types.LongType.get()),
        optional(11, "price", Types.DoubleType.get()),
        optional(12, "ok", Types.BooleanType.get()));
    return new HadoopTables(new Configuration()).create(
        schema,
        PartitionSpec.builderFor(schema).hour("createTime").build(),
        // With no distribution, rows are written where they are read, and not shuffled.
        Map.of("write.parquet.compression-codec", "snappy", "write.distribution-mode", "none"),
        warehouse + "/bench/events");
  }
}
