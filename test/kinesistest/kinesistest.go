// Package kinesistest makes, fills and reshards streams on a Kinesis emulator.
package kinesistest

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"google.golang.org/protobuf/encoding/protowire"
)

// Region is where the streams are.
const Region = "us-east-1"

// Env holds, as NAME=VALUE, the variables that keep a process from the user's own AWS settings.
var Env = []string{
	"AWS_ACCESS_KEY_ID=weir", "AWS_SECRET_ACCESS_KEY=kinesis-test-secret", "AWS_SESSION_TOKEN=", "AWS_PROFILE=", "AWS_REGION=" + Region,
	"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
}

// Stream is one test's stream.
type Stream struct {
	Name   string
	t      testing.TB
	client *kinesis.Client
}

// Create makes a stream of one shard, which is removed when the test ends.
func Create(t testing.TB, endpoint string) *Stream {
	s := &Stream{Name: "weir-test-" + rand.Text()[:12], t: t, client: kinesis.New(kinesis.Options{
		BaseEndpoint: &endpoint, Region: Region, Credentials: credentials.NewStaticCredentialsProvider("weir", "kinesis-test-secret", ""),
	})}
	_, err := s.client.CreateStream(t.Context(), &kinesis.CreateStreamInput{StreamName: &s.Name, ShardCount: aws.Int32(1)})
	s.settle(err)
	t.Cleanup(func() {
		_, err := s.client.DeleteStream(context.Background(), &kinesis.DeleteStreamInput{StreamName: &s.Name})
		s.must(err)
	})
	return s
}

func (s *Stream) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// settle waits for the change that returned err to take effect.
func (s *Stream) settle(err error) {
	s.t.Helper()
	s.must(err)
	waiter := kinesis.NewStreamExistsWaiter(s.client, func(o *kinesis.StreamExistsWaiterOptions) {
		o.MinDelay, o.MaxDelay = 10*time.Millisecond, 100*time.Millisecond
	})
	s.must(waiter.Wait(s.t.Context(), &kinesis.DescribeStreamInput{StreamName: &s.Name}, time.Minute))
}

// Put adds up to 500 records under one key, in order.
func (s *Stream) Put(key string, values ...string) {
	s.t.Helper()
	request := &kinesis.PutRecordsInput{StreamName: &s.Name}
	for _, value := range values {
		request.Records = append(request.Records, types.PutRecordsRequestEntry{PartitionKey: &key, Data: []byte(value)})
	}
	_, err := s.client.PutRecords(s.t.Context(), request)
	s.must(err)
}

func shardID(number int) *string { return new(fmt.Sprintf("shardId-%012d", number)) }

// Split halves a shard that holds every key.
func (s *Stream) Split(shard int) {
	s.t.Helper()
	const half = "170141183460469231731687303715884105728" // of the 2^128 hash keys
	_, err := s.client.SplitShard(s.t.Context(), &kinesis.SplitShardInput{StreamName: &s.Name, ShardToSplit: shardID(shard), NewStartingHashKey: new(half)})
	s.settle(err)
}

// Merge joins two shards.
func (s *Stream) Merge(low, high int) {
	s.t.Helper()
	_, err := s.client.MergeShards(s.t.Context(), &kinesis.MergeShardsInput{StreamName: &s.Name, ShardToMerge: shardID(low), AdjacentShardToMerge: shardID(high)})
	s.settle(err)
}

// Aggregate packs values under one key as the Kinesis Producer Library does.
func Aggregate(key string, values ...string) string {
	field := func(to []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), content)
	}
	message := field(nil, 1, []byte(key))
	for _, value := range values {
		firstKey := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), 0)
		message = field(message, 3, field(firstKey, 3, []byte(value)))
	}
	sum := md5.Sum(message)
	return string(slices.Concat([]byte("\xf3\x89\x9a\xc2"), message, sum[:]))
}
