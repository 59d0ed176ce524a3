package weir;

import com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Mapper;

/** Copies each of a run's reports to the task's counters and status. */
public final class Tally extends Mapper<NullWritable, JsonNode, NullWritable, NullWritable> {
  private static final String[] COUNTS = {"read", "landed", "rejected", "dropped"};

  @Override
  protected void map(NullWritable none, JsonNode report, Context task) {
    for (String name : COUNTS) {
      task.getCounter("Weir", name).setValue(report.path(name).asLong());
    }
    task.setStatus(report.path("landed").asLong() + " landed");
  }
}
