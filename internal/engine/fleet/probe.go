package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/worktree"
)

// Probe tries the parts of a fleet one by one. It starts no job.
type Probe struct {
	Broker   Broker
	Exchange worktree.Exchange
}

// Repository returns an error if a run from this commit could not use a fleet.
func (p Probe) Repository(base string) error {
	if err := p.Exchange.CanCarry(base); err != nil {
		return cannotCarry(err)
	}
	return nil
}

// Remote pushes, fetches and deletes one ref, and returns the remote's id.
func (p Probe) Remote(ctx context.Context) (string, error) {
	remoteID, err := identify(ctx, p.Exchange)
	if err == nil {
		err = p.roundTrip(ctx)
	}
	if err != nil {
		return "", errors.New(noRemote(err))
	}
	return remoteID, nil
}

func (p Probe) roundTrip(ctx context.Context) error {
	folder := "_doctor-" + rand.Text()
	id, err := p.Exchange.Pack(worktree.Parcel{Text: folder})
	if err != nil {
		return err
	}
	if err := p.Exchange.Push(ctx, folder+"/probe", id); err != nil {
		return err
	}
	return errors.Join(p.Exchange.FetchChecked(ctx, folder+"/probe"), p.Exchange.Remove(ctx, folder+"/*"))
}

// Server starts and cancels a dispatch on a queue that no worker polls.
func (p Probe) Server(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	id := "_doctor-" + rand.Text()
	dispatch := Dispatch{ID: id, Queue: probeQueue, QueueTime: callTime, LeaseTime: callTime}
	_, err := p.Broker.Start(ctx, dispatch)
	if err == nil {
		err = p.Broker.Cancel(ctx, id)
	}
	if err != nil {
		return errors.New(noServer(p.Broker, err))
	}
	return nil
}

// Workers names those that have lately asked for a kind of job. With none, it returns an error.
func (p Probe) Workers(ctx context.Context, remoteID string, kind Kind) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	names, err := p.Broker.Workers(ctx, queueName(remoteID, kind, ""))
	if err != nil {
		return nil, errors.New(noServer(p.Broker, err))
	}
	if len(names) == 0 {
		return nil, errors.New(noWorker(kind))
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
