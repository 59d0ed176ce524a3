package weir;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.NullOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Plans a Weir job, lands each split in a map task, and makes the closing run. */
public final class WeirJob extends Configured implements Tool {
  private static final int FAILED = 1;
  private static final int WRONG_USAGE = 2;

  private Options options;

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new WeirJob(), args));
  }

  @Override
  public int run(String[] args) throws Exception {
    try {
      options = new Options(args);
    } catch (IllegalArgumentException wrong) {
      System.err.println("weir: " + wrong.getMessage() + "\n" + Options.USAGE);
      return WRONG_USAGE;
    }
    File splits = File.createTempFile("weir-", ".splits");
    splits.deleteOnExit();
    int status = weir("plan", options.planFlags, Redirect.to(splits));
    if (status != 0) {
      return status;
    }
    if (splits.length() > 0 && !mapJob(splits).waitForCompletion(true)) {
      System.err.println("weir: the job failed or was killed. What it committed stays, so run it again to land the rest.");
      return FAILED;
    }
    return options.endless ? FAILED : weir("run", options.runFlags, Redirect.INHERIT);
  }

  /** Runs a command over the range, on this machine, and returns its exit status. */
  private int weir(String verb, List<String> flags, Redirect output) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(Arrays.asList(options.binary.getPath(), verb, options.job.getPath()));
    command.addAll(options.range);
    command.addAll(flags);
    Process child = new ProcessBuilder(command).inheritIO().redirectOutput(output).start();
    Runtime.getRuntime().addShutdownHook(new Thread(child::destroy));
    return child.waitFor();
  }

  private Job mapJob(File splits) throws IOException, URISyntaxException {
    Job job = Job.getInstance(getConf());
    job.getConfiguration().setIfUnset(Job.JOB_NAME, "weir " + options.job.getName());
    job.setJarByClass(WeirJob.class);
    job.setInputFormatClass(Splits.class);
    job.setMapperClass(Tally.class);
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(NullOutputFormat.class);
    if (options.endless) {
      job.setMapSpeculativeExecution(false); // neither copy would ever win
    }
    ship(job.getConfiguration(), options.binary, SplitRun.BINARY);
    ship(job.getConfiguration(), options.job, options.job.getName());
    Splits.setFile(job, splits);
    SplitRun.configure(job, options);
    return job;
  }

  /** Adds a file to those of -files, which appear in each task's working folder. */
  private static void ship(Configuration conf, File file, String name) throws URISyntaxException {
    String uri = new URI("file", null, file.getAbsolutePath(), name).toASCIIString().replace(",", "%2C");
    String others = conf.get("tmpfiles");
    conf.set("tmpfiles", others == null ? uri : others + "," + uri);
  }
}
