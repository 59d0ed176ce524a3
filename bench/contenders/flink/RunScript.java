import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.table.api.TableEnvironment;

/** RunScript FOLDER NAME... runs files of Flink SQL in this process, with ${NAME} filled in from the environment. */
public final class RunScript {
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");

  public static void main(String[] args) {
    // The S3 client's threads would keep the process alive.
    try {
      run(args);
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String[] args) throws Exception {
    switch (System.getenv("WORKLOAD")) {
      case "iceberg" -> HourlyTable.create(System.getenv("SINK"));
      case "s3" -> reachS3();
      default -> { }
    }
    TableEnvironment flink = TableEnvironment.create(settings());
    for (String name : List.of(args).subList(1, args.length)) {
      for (String statement : Files.readString(Path.of(args[0], name + ".sql")).split(";\n")) {
        flink.executeSql(expand(statement)).await();
      }
    }
  }

  private static void reachS3() {
    Configuration s3 = Configuration.fromMap(Map.of(
        "s3.endpoint", System.getenv("AWS_ENDPOINT_URL"),
        "s3.access-key", System.getenv("AWS_ACCESS_KEY_ID"),
        "s3.secret-key", System.getenv("AWS_SECRET_ACCESS_KEY"),
        "s3.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "s3.path.style.access", "true"));
    FileSystem.initialize(s3, PluginUtils.createPluginManagerFromRootFolder(s3));
  }

  private static Configuration settings() {
    // More tasks than partitions would only add a shuffle.
    int tasks = Math.min(Integer.parseInt(System.getenv("PARTITIONS")), Runtime.getRuntime().availableProcessors());
    return Configuration.fromMap(Map.of(
        "parallelism.default", Integer.toString(tasks),
        // Rows pass along the one chain of operators without being copied.
        "pipeline.object-reuse", "true",
        // Exactly once, at Weir's default interval.
        "execution.checkpointing.interval", "1 min",
        "execution.checkpointing.dir", Path.of("checkpoints").toUri().toString(),
        // A failure must end the run, not add a retry to its cost.
        "restart-strategy.type", "none",
        "table.local-time-zone", "UTC",
        "jobmanager.bind-host", "127.0.0.1",
        "taskmanager.bind-host", "127.0.0.1",
        "rest.bind-address", "127.0.0.1"));
  }

  private static String expand(String statement) {
    return VARIABLE.matcher(statement)
        .replaceAll(name -> Matcher.quoteReplacement(System.getenv(name.group(1)).replace("'", "''")));
  }
}
