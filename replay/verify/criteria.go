package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Criteria say which batches are held to what.
type Criteria struct {
	// Own, if not empty, take the place of those that were recorded.
	Own stats.Require
	// Batches, if empty, means each of a bundle, and the latest of a store: its earlier ones are the way there.
	Batches []uint64
}

// Judge gives a Verdict to each account that has criteria, and returns those.
// The logs must still be open. joined is what JoinShards gave. Nothing in a damaged log is judged.
func (c Criteria) Judge(ctx context.Context, verdicts []*Verdict, joined *Study) (judged []*Account, err error) {
	simulators := map[*eventlog.Log]study.Simulator{}
	judge := func(account *Account, subject subject) (err error) {
		account.Verdict, err = subject.Judge(ctx, func(log *eventlog.Log) study.Simulator { return simulators[log] }, c.Own)
		if account.Verdict != nil {
			judged = append(judged, account)
		}
		return err
	}
	isSound := true
	for _, v := range verdicts {
		if isSound = isSound && v.OK; !v.OK {
			continue
		}
		simulators[v.replayer.Log] = v.replayer
		accounts, err := c.choose(v)
		if err != nil {
			return nil, err
		}
		for _, account := range accounts {
			batch, err := account.read(v.replayer.Log)
			if err == nil {
				err = judge(account, batch)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if joined != nil && isSound {
		err = judge(&joined.Account, joined.Account.shards)
	}
	if err == nil && isSound && len(judged) == 0 && len(c.Own) > 0 {
		return nil, errors.New("--require: there is no batch to judge")
	}
	return judged, err
}

func (c Criteria) choose(v *Verdict) (chosen []*Account, err error) {
	var all []*Account
	for i := range v.Batches {
		all = append(all, &v.Batches[i])
	}
	for _, number := range c.Batches {
		i := slices.IndexFunc(all, func(a *Account) bool { return a.number() == number })
		if i < 0 {
			return nil, fmt.Errorf("%s has no batch %d to judge", v.Path, number)
		}
		chosen = append(chosen, all[i])
	}
	all = slices.DeleteFunc(all, func(a *Account) bool { return a.Search != 0 })
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case v.Bundle || len(all) == 0:
		return all, nil
	}
	return []*Account{slices.MaxFunc(all, func(a, b *Account) int { return cmp.Compare(a.number(), b.number()) })}, nil
}

// number is the batch's, or that of the first shard.
func (a *Account) number() uint64 {
	if a.shards != nil {
		return a.shards.Number
	}
	return a.Batch
}

// subject is a batch or a search.
type subject interface {
	Judge(ctx context.Context, simulators study.Simulators, own stats.Require) (*stats.Verdict, error)
}

func (a *Account) read(log *eventlog.Log) (subject, error) {
	if a.search != nil {
		return a.search, nil
	}
	if a.shards != nil {
		return a.shards, nil
	}
	return study.Read(log, a.Batch)
}
