package weir;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/**
 * Lands a split in a child process, whose reports are the task's records. So a task shows progress
 * just while Weir is alive, and Weir, once it cannot print a report, ends within 2 s of its task.
 */
final class SplitRun extends RecordReader<NullWritable, JsonNode> {
  static final String BINARY = "_weir";

  private static final String ARGUMENTS = "weir.arguments";
  private static final String VARIABLES = "weir.variables";
  private static final int LINES_KEPT = 5;
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Deque<String> lastLines = new ArrayDeque<>();
  private String name;
  private boolean endless;
  private File file;
  private Process child;
  private BufferedReader output;
  private JsonNode report;
  private float progress;

  /** Values travel as credentials, since the configuration is shown in web pages and kept in the history. */
  static void configure(Job job, Options options) throws IOException {
    List<String> arguments = new ArrayList<>(options.runFlags);
    arguments.add("./" + options.job.getName());
    job.getConfiguration().set(ARGUMENTS, JSON.writeValueAsString(arguments));
    job.getCredentials().addSecretKey(new Text(VARIABLES), JSON.writeValueAsBytes(options.variables));
  }

  @Override
  public void initialize(InputSplit line, TaskAttemptContext task) throws IOException {
    JsonNode split = JSON.readTree(line.toString());
    name = "split " + split.path("split");
    endless = split.at("/spans/0/next").isNull();
    file = File.createTempFile("split-" + split.path("split") + "-", ".json");
    Files.write(file.toPath(), line.toString().getBytes(UTF_8));
    child = command(task).redirectErrorStream(true).start();
    output = new BufferedReader(new InputStreamReader(child.getInputStream(), UTF_8));
  }

  private ProcessBuilder command(TaskAttemptContext task) throws IOException {
    Configuration conf = task.getConfiguration();
    ProcessBuilder command = new ProcessBuilder("./" + BINARY, "run", "--splits=" + file, "--json", "--progress=2s");
    command.command().addAll(Arrays.asList(JSON.readValue(conf.getRaw(ARGUMENTS), String[].class)));
    Map<String, String> environment = command.environment();
    environment.put("TMPDIR", file.getParent()); // which YARN puts on the container's disk
    environment.put("GOMAXPROCS", conf.get(Job.MAP_CPU_VCORES));
    environment.putIfAbsent("HADOOP_USER_NAME", task.getUser()); // a container may run as the node manager's user
    JsonNode variables = JSON.readTree(task.getCredentials().getSecretKey(new Text(VARIABLES)));
    variables.fieldNames().forEachRemaining(variable -> environment.put(variable, variables.get(variable).asText()));
    return command;
  }

  @Override
  public boolean nextKeyValue() throws IOException, InterruptedException {
    for (String line; (line = output.readLine()) != null; ) {
      if (Thread.interrupted()) { // as the local runner kills a task
        throw new InterruptedException();
      }
      if (line.startsWith("{\"job\":")) {
        report = JSON.readTree(line);
        progress = (float) report.path("progress").asDouble(progress);
        return true;
      }
      log(line);
    }
    int status = child.waitFor();
    if (status != 0 || endless) { // one that follows must be started again, however it was stopped
      throw new IOException(name + ": weir exited with status " + status + "\n" + String.join("\n", lastLines));
    }
    return false;
  }

  private void log(String line) {
    System.err.println(name + ": " + line);
    lastLines.add(line);
    if (lastLines.size() > LINES_KEPT) {
      lastLines.remove();
    }
  }

  @Override
  public NullWritable getCurrentKey() {
    return NullWritable.get();
  }

  @Override
  public JsonNode getCurrentValue() {
    return report;
  }

  @Override
  public float getProgress() {
    return progress;
  }

  @Override
  public void close() {
    if (child != null) {
      child.destroyForcibly();
      file.delete();
    }
  }
}
