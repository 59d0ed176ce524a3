package weir;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** Makes a map task of each line that weir plan printed. */
public final class Splits extends InputFormat<NullWritable, JsonNode> {
  private static final String FILE = "weir.splits.file";

  /** The file is read only by the process that submits the job. */
  static void setFile(Job job, File file) {
    job.getConfiguration().set(FILE, file.getPath());
  }

  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException {
    return Files.readAllLines(Paths.get(job.getConfiguration().get(FILE))).stream().map(Line::new).collect(Collectors.toList());
  }

  @Override
  public RecordReader<NullWritable, JsonNode> createRecordReader(InputSplit split, TaskAttemptContext task) {
    return new SplitRun();
  }

  /** One split, which may run on any host. */
  public static final class Line extends InputSplit implements Writable {
    private String text;

    public Line() {}

    Line(String text) {
      this.text = text;
    }

    @Override
    public long getLength() {
      return 0;
    }

    @Override
    public String[] getLocations() {
      return new String[0];
    }

    @Override
    public void write(DataOutput out) throws IOException {
      Text.writeString(out, text);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      text = Text.readString(in);
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
