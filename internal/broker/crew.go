package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const (
	crewPrefix = "weir?"

	// crewSession is how long a dead worker keeps its partitions.
	crewSession  = 10 * time.Second
	checkTimeout = 20 * time.Second
)

// Crew is what all of a group's workers must have in common. It is the name of the protocol that they
// offer, so the broker itself keeps out every other member, whichever of them came first.
type Crew struct {
	Job    string
	Ledger string // its id, or empty before the job's first run
	Host   string // empty unless the ledger is a file
}

func (c Crew) protocol() string {
	return crewPrefix + url.Values{"job": {c.Job}, "ledger": {c.Ledger}, "host": {c.Host}}.Encode()
}

// crewBalancer shares partitions out as Kafka's cooperative sticky assignor does.
type crewBalancer struct {
	kgo.GroupBalancer
	name string
}

func (b crewBalancer) ProtocolName() string { return b.name }

// Join starts to join a job's group.
func (c Crew) Join(options []kgo.Opt, src job.Source) (*Group, error) {
	options = append(options, kgo.Balancers(crewBalancer{kgo.CooperativeStickyBalancer(), c.protocol()}), kgo.SessionTimeout(crewSession))
	return join(options, src.Group, src, &c)
}

// Check halts, with the reason, if the group has members that this crew cannot join. It counts them
// unless the group is rebalancing, when they may all be one worker that was killed again and again.
func (c Crew) Check(ctx context.Context, options []kgo.Opt, group string) (members int, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	client, err := kgo.NewClient(options...)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	groups, err := kadm.NewClient(client).DescribeGroups(ctx, group)
	found := groups[group]
	if err = cmp.Or(err, found.Err); errors.Is(err, kerr.GroupIDNotFound) {
		return 0, c.checkNewProtocol(ctx, client, group)
	} else if err != nil || len(found.Members) == 0 || found.Protocol == "" { // a group has no protocol while it rebalances
		return 0, final("describe group "+group, err)
	}
	return len(found.Members), c.fits(group, found)
}

func (c Crew) fits(group string, found kadm.DescribedGroup) error {
	member := fmt.Sprintf("%s at %s", found.Members[0].ClientID, strings.TrimPrefix(found.Members[0].ClientHost, "/"))
	query, ours := strings.CutPrefix(found.Protocol, crewPrefix)
	theirs, _ := url.ParseQuery(query) // what it cannot read matches nothing
	switch {
	case !ours:
		return foreign(group, member)
	case theirs.Get("job") != c.Job:
		return halt.Errorf(halt.Failed, "group %s belongs to job %q, whose worker %s would be given some of this job's partitions", group, theirs.Get("job"), member).
			Try("give each job a source.group of its own")
	case theirs.Get("host") != c.Host && theirs.Get("host") != "" && c.Host != "":
		return halt.Errorf(halt.Failed, "group %s has a worker on another host, %s, and a SQLite ledger cannot be shared between hosts: its locks do not hold across them",
			group, theirs.Get("host")).Try("set ledger to a MySQL or PostgreSQL database on every worker")
	case theirs.Get("ledger") != c.Ledger && c.Ledger != "" || theirs.Get("host") != c.Host: // only one of them has a file
		return halt.Errorf(halt.Mismatch, "group %s has a worker, %s, with another ledger, so the two would land records twice", group, member).
			Try("set the same ledger on every worker")
	}
	return nil
}

// checkNewProtocol looks for members of Kafka 4's protocol, whose groups the older request does not describe.
func (Crew) checkNewProtocol(ctx context.Context, client *kgo.Client, group string) error {
	groups, _ := kadm.NewClient(client).DescribeConsumerGroups(ctx, group) // if it cannot say, joining will
	if members := groups[group].Members; len(members) > 0 {
		return foreign(group, members[0].ClientID)
	}
	return nil
}

func foreign(group, member string) error {
	return halt.Errorf(halt.Failed, "group %s has members that are not Weir, such as %s, and the partitions that they were given would not be landed", group, member).
		Try("stop them, or give the job a source.group of its own")
}
