package kafka

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weir/weir/internal/source"
)

const (
	retentionMillis = "retention.ms"
	cleanupPolicy   = "cleanup.policy"
)

var _ source.Expiring = (*Supplier)(nil)

// Retention implements source.Expiring. It ignores retention.bytes: when that strikes
// depends on what producers will send, and a consumer may not ask how large a log is.
func (s *Supplier) Retention(ctx context.Context, topics []string) (map[string]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, topic := range topics {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{retentionMillis, cleanupPolicy},
		})
	}
	reply, err := request.RequestWith(ctx, s.cluster.client)
	if err != nil {
		return nil, s.cluster.security.Explain(err)
	}
	ages := map[string]time.Duration{}
	for _, topic := range reply.Resources {
		if err := kerr.ErrorForCode(topic.ErrorCode); kerr.IsRetriable(err) {
			return nil, err
		}
		if age, expires := expiry(topic.Configs); expires {
			ages[topic.ResourceName] = age
		}
	}
	return ages, nil
}

func expiry(configs []kmsg.DescribeConfigsResponseResourceConfig) (age time.Duration, expires bool) {
	values := map[string]string{}
	for _, c := range configs {
		if c.Value != nil {
			values[c.Name] = *c.Value
		}
	}
	millis, err := strconv.ParseInt(values[retentionMillis], 10, 64)
	forever := millis < 0 || millis > math.MaxInt64/int64(time.Millisecond) // some write the largest number for -1
	return time.Duration(millis) * time.Millisecond, err == nil && !forever && strings.Contains(values[cleanupPolicy], "delete")
}
