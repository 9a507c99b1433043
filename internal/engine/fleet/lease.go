package fleet

import (
	"context"
	"errors"
	"time"
)

// This file keeps a worker's lease on a job. Temporal Cloud bills each heartbeat, so there are few.

const (
	// beatsPerLease is how many heartbeats are sent in the time that a lease lasts.
	beatsPerLease = 4
	// firstBeatPause follows the first heartbeat. The pause doubles from there, so that a job's first news is prompt.
	firstBeatPause = 2 * time.Second
)

// keepLease sends heartbeats until the job is over, the server refuses one, or
// none has got through for as long as the lease lasts.
func (j *servedJob) keepLease(onRenewed func()) {
	longest := j.lease.Time / beatsPerLease
	interval := min(firstBeatPause, longest)
	expiry := time.Now().Add(j.lease.Time)
	for j.leased.Err() == nil && time.Now().Before(expiry) {
		j.mu.Lock()
		news := j.news
		j.mu.Unlock()
		news.LogOffset, news.Log = j.log.next()

		sent := time.Now()
		limited, cancel := context.WithTimeout(j.leased, min(callTime, time.Until(expiry)))
		canceled, err := j.broker.Heartbeat(limited, j.lease, encode(news))
		cancel()
		if errors.Is(err, ErrGone) {
			return
		}
		if err != nil {
			j.log.giveBack()
			pause(j.leased, min(retryPause, longest))
			continue
		}
		if canceled {
			j.cancel()
		}
		expiry = sent.Add(j.lease.Time)
		onRenewed()
		pause(j.leased, interval)
		interval = min(2*interval, longest)
	}
}

// awaitCancel stops the job as soon as the driver cancels it, or the server has ended
// its dispatch. The next heartbeat would tell too, but that may be a while.
func (j *servedJob) awaitCancel() {
	var state State
	for j.wanted.Err() == nil {
		limited, cancel := context.WithTimeout(j.wanted, callTime)
		next, err := j.broker.Watch(limited, j.lease.ID, state)
		cancel()
		switch {
		case errors.Is(err, ErrGone) || next.Ended:
			j.endLease()
		case err != nil:
			state.Cursor = nil
			pause(j.wanted, retryPause)
		case next.Canceled:
			j.cancel()
		default:
			state = next
		}
	}
}
