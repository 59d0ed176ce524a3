import java.util.List;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.connect.cli.ConnectStandalone;

/** Runs a standalone Connect worker in this process until the table has every record, since Connect never ends by itself. */
public final class RunUntilLanded {
  private static final long LOOK_EVERY_MILLIS = 250;

  public static void main(String[] propertyFiles) throws Exception {
    Table table = HourlyTable.create(System.getenv("SINK"));
    List<String> control = List.of(System.getenv("RUN"));
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", System.getenv("BROKERS")))) {
      admin.createTopics(List.of(new NewTopic(control.get(0), 1, (short) 1))).all().get();
      new Thread(() -> ConnectStandalone.main(propertyFiles)).start();
      while (rows(table) < Long.parseLong(System.getenv("RECORDS"))) {
        Thread.sleep(LOOK_EVERY_MILLIS);
      }
      admin.deleteTopics(control).all().get();
    }
    Runtime.getRuntime().halt(0);
  }

  private static long rows(Table table) {
    table.refresh();
    Snapshot latest = table.currentSnapshot();
    return latest == null ? 0 : Long.parseLong(latest.summary().get("total-records"));
  }
}
