package broker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

const (
	heartbeatEvery = time.Second
	metadataEvery  = 5 * time.Second // how soon a group finds new topics and partitions
	leaveTimeout   = 5 * time.Second
)

// passing are the answers after which a member joins again.
var passing = []error{kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress}

type offsets = map[string]map[int32]kgo.Offset

// Group is membership of a consumer group. It fetches nothing itself, and is a source.Group.
type Group struct {
	name    string
	crew    *Crew // nil unless it is a job's
	options []kgo.Opt
	client  *kgo.Client
	changes chan source.Change
	closed  chan struct{}
}

// Join starts to join a group, for the topics of src.
func Join(options []kgo.Opt, name string, src job.Source) (*Group, error) {
	// These are what Java's and librdkafka's members offer by default.
	return join(append(options, kgo.Balancers(kgo.RangeBalancer(), kgo.RoundRobinBalancer())), name, src, nil)
}

func join(options []kgo.Opt, name string, src job.Source, crew *Crew) (*Group, error) {
	g := &Group{name: name, crew: crew, options: options, changes: make(chan source.Change), closed: make(chan struct{})}
	topics := []kgo.Opt{kgo.ConsumeTopics(src.Topics...)}
	if src.Pattern != nil {
		topics = []kgo.Opt{kgo.ConsumeTopics(src.Pattern.String()), kgo.ConsumeRegex()}
	}
	if src.Exclude != nil {
		topics = append(topics, kgo.ConsumeExcludeTopics(src.Exclude.String()))
	}
	var err error
	g.client, err = kgo.NewClient(slices.Concat(options, topics, []kgo.Opt{
		kgo.ConsumerGroup(name), kgo.DisableAutoCommit(), kgo.WithHooks(g),
		kgo.HeartbeatInterval(heartbeatEvery), kgo.MetadataMinAge(heartbeatEvery), kgo.MetadataMaxAge(metadataEvery),
		kgo.OnPartitionsAssigned(g.relay(source.Gained)),
		kgo.OnPartitionsRevoked(g.relay(source.Revoked)),
		kgo.OnPartitionsLost(g.relay(source.Forfeited)),
		kgo.AdjustFetchOffsetsFn(func(context.Context, offsets) (offsets, error) { return offsets{}, nil }),
	})...)
	if err != nil {
		return nil, halt.Errorf(halt.Usage, "the group's settings: %w", err)
	}
	return g, nil
}

func (g *Group) relay(kind source.ChangeKind) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
		change := source.Change{Kind: kind}
		for topic, numbers := range topics {
			for _, number := range numbers {
				change.Partitions = append(change.Partitions, record.Partition{Topic: topic, Number: number})
			}
		}
		g.tell(change)
	}
}

// OnGroupManageError implements kgo.HookGroupManageError.
func (g *Group) OnGroupManageError(err error) {
	if g.crew != nil && errors.Is(err, kerr.InconsistentGroupProtocol) {
		// Whoever was in the way may have left since, and the next try then succeeds.
		_, reason := g.crew.Check(context.Background(), g.options, g.name)
		err = cmp.Or(reason, err)
	} else if !slices.ContainsFunc(passing, func(answer error) bool { return errors.Is(err, answer) }) {
		err = final("join group "+g.name, err)
	}
	g.tell(source.Change{Kind: source.Trouble, Err: err})
}

func (g *Group) tell(change source.Change) {
	done := make(chan struct{})
	change.Done = func() { close(done) }
	select {
	case g.changes <- change:
		<-done
	case <-g.closed:
	}
}

// Changes implements source.Group.
func (g *Group) Changes() <-chan source.Change { return g.changes }

// Committed implements source.Group.
func (g *Group) Committed(ctx context.Context) (map[record.Partition]int64, error) {
	fetched, err := kadm.NewClient(g.client).FetchOffsets(ctx, g.name)
	committed := map[record.Partition]int64{}
	fetched.Each(func(o kadm.OffsetResponse) {
		if o.At >= 0 {
			committed[record.Partition{Topic: o.Topic, Number: o.Partition}] = o.At
		}
	})
	return committed, final("read the offsets of group "+g.name, cmp.Or(err, fetched.Error()))
}

// Commit implements source.Group.
func (g *Group) Commit(ctx context.Context, next map[record.Partition]int64) (err error) {
	byTopic := map[string]map[int32]kgo.EpochOffset{}
	for p, offset := range next {
		if byTopic[p.Topic] == nil {
			byTopic[p.Topic] = map[int32]kgo.EpochOffset{}
		}
		byTopic[p.Topic][p.Number] = kgo.EpochOffset{Epoch: -1, Offset: offset}
	}
	g.client.CommitOffsetsSync(ctx, byTopic, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, failure error) {
		if err = failure; err != nil {
			return
		}
		for _, topic := range reply.Topics {
			for _, p := range topic.Partitions {
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
	})
	return err
}

// Close leaves the group, so that its other members take over at once.
func (g *Group) Close() {
	close(g.closed)
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	if g.client.LeaveGroupContext(ctx) == nil { // otherwise closing would wait for the same broker; the session times out
		g.client.Close()
	}
}
