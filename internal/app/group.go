package app

import (
	"context"
	"os"

	"github.com/weir/weir/internal/broker"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/source/kafka"
)

func (a *App) crew(ledgerID string) (crew broker.Crew, config *kafka.Config, err error) {
	crew = broker.Crew{Job: a.Job.Name, Ledger: ledgerID}
	if a.Job.Ledger.Scheme == "sqlite" {
		if crew.Host, err = os.Hostname(); err != nil {
			return crew, nil, err
		}
	}
	config, err = kafka.Configure(a.Job.Source, kafka.Reading)
	return crew, config, err
}

// checkGroup counts the members of the job's group, and halts if its workers cannot work beside them.
func (a *App) checkGroup(ctx context.Context, ledgerID string) (members int, err error) {
	crew, config, err := a.crew(ledgerID)
	if err != nil {
		return 0, err
	}
	group := a.Job.Source.Group
	err = reach(ctx, "reach the group "+group, func(ctx context.Context) (err error) {
		members, err = crew.Check(ctx, config.Options, group)
		return err
	})
	return members, err
}

func (a *App) joinGroup(ledgerID string) (engine.Group, error) {
	crew, config, err := a.crew(ledgerID)
	if err != nil {
		return nil, err
	}
	group, err := crew.Join(config.Options, a.Job.Source)
	if err != nil {
		return nil, err
	}
	return group, nil
}
