//go:build services

package e2e_test

import (
	"net/url"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

func TestRealMigratedPairOnHDFS(t *testing.T) {
	migratedPairLandsHourlyLogs(newRig(t, services{broker: realsvc.Kafka(t), sink: realsvc.HDFS(t)}))
}

// The connectors' own settings say where they land.
func TestRealMigratedHDFSSink(t *testing.T) {
	r := newRig(t, services{broker: realsvc.Kafka(t), sink: realsvc.HDFS(t)})
	root, err := url.Parse(r.sink)
	r.must(err)
	migratedHDFSSinkLandsHours(r, []string{"namenode:8020", root.Host, "/lake", root.Path})
}

func TestRealMigratedS3Sink(t *testing.T) {
	reachMinIO(t)
	bucket := realsvc.S3(t).Bucket(t)
	r := newRig(t, services{broker: realsvc.Kafka(t), sink: "s3://" + bucket + "/topics"})
	migratedS3SinkLandsPartitions(r, []string{`"archive"`, `"` + bucket + `", "store.url": "` + realsvc.S3(t).Endpoint + `"`})
}
