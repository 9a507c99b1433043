package fleet

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// countingBroker counts heartbeats, and reports a cancel once its channel is closed.
type countingBroker struct {
	Broker
	beats    int
	canceled chan struct{}
}

func (b *countingBroker) Heartbeat(context.Context, *Lease, []byte) (bool, error) {
	b.beats++
	return false, nil
}

func (b *countingBroker) Watch(ctx context.Context, _ string, last State) (State, error) {
	select {
	case <-b.canceled:
		return State{Canceled: true}, nil
	case <-ctx.Done():
		return last, nil
	}
}

func TestALeaseTakesFewHeartbeatsAndACancelWaitsForNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker := &countingBroker{canceled: make(chan struct{})}
		j := &servedJob{worker: &worker{broker: broker}, lease: &Lease{Time: time.Minute}}
		j.leased, j.endLease = context.WithCancel(t.Context())
		j.wanted, j.cancel = context.WithCancel(j.leased)
		go j.keepLease(func() {})
		go j.awaitCancel()
		time.Sleep(10 * time.Minute)
		close(broker.canceled)
		synctest.Wait()
		if j.wanted.Err() == nil || j.leased.Err() != nil {
			t.Errorf("after a cancel, the job has %v and the lease %v", j.wanted.Err(), j.leased.Err())
		}
		if broker.beats < 40 || broker.beats > 44 {
			t.Errorf("ten leases took %d heartbeats", broker.beats)
		}
		j.endLease()
	})
}
