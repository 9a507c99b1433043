package evidence

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Search returns the lowest place from low to high that is bad. The place high is known
// to be. Each round tries up to atOnce places at the same time, and none is tried twice.
func Search(
	ctx context.Context, low, high, atOnce int, isBad func(ctx context.Context, at int) (bool, error),
) (int, error) {
	for low < high {
		places := spread(low, high, max(1, atOnce))
		bad := make([]bool, len(places))
		var round errgroup.Group
		for i, at := range places {
			round.Go(func() (err error) {
				bad[i], err = isBad(ctx, at)
				return err
			})
		}
		if err := round.Wait(); err != nil {
			return 0, err
		}
		for i, at := range places {
			if bad[i] {
				high = at
				break
			}
			low = at + 1
		}
	}
	return high, nil
}

// spread returns up to n places, from low and below high, that cut the range into equal parts.
func spread(low, high, n int) []int {
	size := high - low + 1
	n = min(n, size-1)
	places := make([]int, n)
	for i := range places {
		places[i] = low + size*(i+1)/(n+1) - 1
	}
	return places
}
