package weir;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The command line. Weir itself judges the values that are passed on to it. */
final class Options {
  static final String USAGE =
      "Usage: hadoop jar weir-mapreduce.jar [-D KEY=VALUE]... [-files FILE,...] JOB\n"
          + "         [--from POSITION] [--to POSITION] [--splits N] [--memory SIZE] [--weir FILE] [--env NAME]...";

  private static final Pattern VARIABLE = Pattern.compile("(?<!\\$)\\$\\{(\\w+)\\}");

  File job;
  File binary;
  boolean endless = true;
  final List<String> range = new ArrayList<>();
  final List<String> planFlags = new ArrayList<>();
  final List<String> runFlags = new ArrayList<>();
  /** What tasks need of this process's environment. */
  final Map<String, String> variables = new TreeMap<>();

  /** Throws IllegalArgumentException for wrong usage. */
  Options(String[] args) throws IOException {
    for (Iterator<String> words = Arrays.asList(args).iterator(); words.hasNext(); ) {
      String word = words.next();
      String[] flag = word.split("=", 2);
      if (!word.startsWith("-")) {
        require(job == null, "there is more than one JOB");
        job = new File(word);
      } else {
        set(flag[0], flag.length == 2 ? flag[1] : words.hasNext() ? words.next() : null);
      }
    }
    require(job != null, "JOB is needed");
    require(job.isFile(), job + " is not a file");
    require(job.getName().matches("[\\w.+=@-]+"), "Hadoop cannot send a file named " + job.getName()
        + ": use only letters, digits and ._+=@-, and set name in it to keep the job's name");
    binary = binary != null ? binary.getAbsoluteFile() : onPath("weir");
    require(binary.isFile() && binary.canExecute(), binary + " is not a program");
    Matcher named = VARIABLE.matcher(new String(Files.readAllBytes(job.toPath()), StandardCharsets.UTF_8));
    while (named.find()) {
      variables.computeIfAbsent(named.group(1), System::getenv);
    }
  }

  private void set(String flag, String value) {
    require(flag.matches("--(from|to|splits|memory|weir|env)"), "unknown flag " + flag + " (Hadoop's own go before JOB)");
    require(value != null, flag + " needs a value");
    switch (flag) {
      case "--from":
      case "--to":
        range.add(flag + "=" + value);
        endless &= !flag.equals("--to");
        break;
      case "--splits":
        planFlags.add(flag + "=" + value);
        break;
      case "--memory":
        runFlags.add(flag + "=" + value);
        break;
      case "--weir":
        binary = new File(value);
        break;
      default:
        require(!value.contains("="), "--env takes a name alone, since a command line is no place for a secret");
        require(variables.computeIfAbsent(value, System::getenv) != null, "--env names a variable that is not set");
    }
  }

  private static File onPath(String name) {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(folder -> new File(new File(folder).getAbsoluteFile(), name))
        .filter(file -> file.isFile() && file.canExecute())
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(name + " is not on PATH: name it with --weir"));
  }

  private static void require(boolean holds, String complaint) {
    if (!holds) {
      throw new IllegalArgumentException(complaint);
    }
  }
}
