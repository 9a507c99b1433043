package awake

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestALimitEndsAfterItsLastRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("silent")
		ctx, cancel, restart := WithIdleTimeout(t.Context(), time.Minute, cause)
		defer cancel()
		began := time.Now()
		time.Sleep(30*time.Second + time.Millisecond)
		restart()
		<-ctx.Done()
		if took := time.Since(began); took != 91*time.Second || !errors.Is(context.Cause(ctx), cause) {
			t.Errorf("it ended after %s, with %v", took, context.Cause(ctx))
		}
	})
}
