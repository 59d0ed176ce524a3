//go:build services

package e2e_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

func onRealKafka(t *testing.T) services {
	dir := t.TempDir()
	return services{realsvc.Kafka(t), filepath.Join(dir, "lake"), "sqlite:" + filepath.Join(dir, "ledger.db")}
}

func TestRealTools(t *testing.T) { runScenarios(t, onRealKafka, toolScenarios...) }

// javaClient runs kafka-clients on the rig's topic.
func (r *rig) javaClient(input, command string, args ...string) string {
	r.Helper()
	source, err := filepath.Abs("testdata/JavaClient.java")
	r.must(err)
	java := []string{"java", "-cp", filepath.Join(realsvc.KafkaJars(r), "*"), source}
	return r.tool(input, slices.Concat(java, []string{command, r.broker, r.topic}, args)...)
}

// longsAndFloats returns lines of a key and a value, which Java and Weir spell alike.
func longsAndFloats() (lines []string) {
	keys := []int64{0, -1, math.MinInt64, math.MaxInt64, 1<<53 + 1}
	for random := rand.New(rand.NewPCG(1, 1)); len(keys) < 300; {
		keys = append(keys, random.Int64()>>random.IntN(60))
	}
	values := []string{"0.1", "-0.0", "1.0", "3.1415927", "-1234567.5", "NaN", "Infinity", "-Infinity"}
	for i, key := range keys {
		lines = append(lines, fmt.Sprintf("%d\t%s\n", key, values[i%len(values)]))
	}
	return lines
}

func sortedText(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func TestRealToolsAgreeWithTheJavaClients(t *testing.T) {
	t.Parallel()
	const partitions = 7 // no power of two, so that every bit of the hash counts
	r := newRig(t, onRealKafka(t))
	lines, formats := strings.Join(longsAndFloats(), ""), []string{"--key-format", "long", "--value-format", "float"}
	printed := func(flags ...string) string { return r.consumed(slices.Concat(formats, flags)...) }

	r.createTopic(partitions)
	r.javaClient(lines, "produce")
	equal(r, "what Java wrote", sortedText(printed("--fields", "key,value")), sortedText(lines))
	placedByJava := sortedText(printed("--fields", "partition,key,value"))

	r.createTopic(partitions)
	r.sendLines(0, lines, append(formats, "--key-separator", "tab")...)
	group := kafkatest.Name()
	inTurns := printed("--fields", "partition,key,value", "--group", group, "-n", "20")
	inTurns += r.javaClient("", "consume", group, "260")
	inTurns += printed("--fields", "partition,key,value", "--group", group)
	equal(r, "what Weir wrote and where, read by each in turn in one group", sortedText(inTurns), placedByJava)
}
