package evidence

import (
	"context"
	"slices"
	"sync"
	"testing"
)

func TestTheSearchTriesSeveralPlacesAtOnce(t *testing.T) {
	for _, layers := range []int{1, 2, 3, 7, 32} {
		for _, atOnce := range []int{1, 2, 3, 8, 40} {
			for culprit := range layers {
				searchFor(t, culprit, layers, atOnce)
			}
		}
	}
}

func searchFor(t *testing.T, culprit, layers, atOnce int) {
	var mu sync.Mutex
	var tried []int
	// None of the first round ends until all of it has begun.
	firstRound := min(atOnce, layers-1)
	var together sync.WaitGroup
	together.Add(firstRound)
	at, err := Search(t.Context(), 0, layers-1, atOnce, func(_ context.Context, at int) (bool, error) {
		mu.Lock()
		tried = append(tried, at)
		meets := len(tried) <= firstRound
		mu.Unlock()
		if meets {
			together.Done()
			together.Wait()
		}
		return at >= culprit, nil
	})
	rounds := 0
	for reach := 1; reach < layers; reach *= atOnce + 1 {
		rounds++
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(tried)))
	if err != nil || at != culprit || len(distinct) != len(tried) || len(tried) > atOnce*rounds {
		t.Fatalf("%d of %d, %d at once: found %d, after trying %v, with the error %v", culprit, layers, atOnce, at, tried, err)
	}
}
