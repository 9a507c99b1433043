// Bench measures ralph against other ways of doing the same work. scripts/bench
// builds and runs it, and docs/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.ralph, "ralph", "", "the ralph binary")
	flag.StringVar(&b.ralphy, "ralphy", "", "the ralphy binary, or none")
	flag.StringVar(&b.largeSource, "large", "", "the folder to make the large repository from")
	flag.IntVar(&b.rounds, "rounds", 3, "runs of each contender")
	flag.StringVar(&b.released, "released", "", "the released ralph binary, for the measure queue, or none")
	flag.StringVar(&b.only, "case", "", "run only this case of the measure queue")
	flag.IntVar(&b.seeds, "seeds", 200, "seeds of the flaky gate")
	flag.IntVar(&b.releasedSeeds, "released-seeds", 200, "seeds of the flaky gate for the released binary")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		log.Fatal("bench: ", err)
	}
}

type bench struct {
	ralph, ralphy, largeSource string
	rounds                     int
	queueOptions
	// dir holds the scripts, the template repositories and each run's world.
	dir string
}

func (b *bench) run(chosen []string) (err error) {
	measures := map[string]func() error{
		"small": func() error { return b.race(small) }, "large": func() error { return b.race(large) },
		"sleep": b.sleepers, "graph": b.graph, "scale": b.scale, "processes": b.processes, "queue": b.queue,
		"gate": b.gate,
		"cpu":  b.cpu,
	}
	all := []string{"small", "large", "sleep", "graph", "scale", "cpu", "processes", "queue", "gate"}
	if len(chosen) == 0 {
		chosen = all
	}
	if i := slices.IndexFunc(chosen, func(name string) bool { return measures[name] == nil }); i >= 0 {
		return fmt.Errorf("no measure is called %q: choose from %s", chosen[i], strings.Join(all, ", "))
	}
	b.dir, err = os.MkdirTemp("", "ralph-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.install(); err != nil {
		return err
	}
	fmt.Printf("%d cores, %d jobs, %d rounds: median (least to most)\n", runtime.NumCPU(), jobs, b.rounds)
	for _, name := range chosen {
		if err := measures[name](); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// series holds the results of one measure's rounds.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[len(s)/2] + sorted[(len(s)-1)/2]) / 2
}

func (s series) print(label, unit string) {
	fmt.Printf("  %-34s %8.2f %-2s (%.2f to %.2f)\n", label, s.median(), unit, slices.Min(s), slices.Max(s))
}

func verdict(met bool, format string, figure float64) {
	word := "MISSED"
	if met {
		word = "met"
	}
	fmt.Printf("  %s: %s\n", fmt.Sprintf(format, figure), word)
}
