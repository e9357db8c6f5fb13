package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// report prints a race's results, which are synvault's and then its rivals' in order.
func report(w io.Writer, race race, results []result) {
	printTable(w, race.title, results)
	ours, rivals := results[0], results[1:]
	for _, goal := range race.goals {
		best := slices.MinFunc(rivals[:len(goal.rivals)], func(a, b result) int { return cmp.Compare(a.median(), b.median()) })
		rivals = rivals[len(goal.rivals):]

		speed := float64(best.median()) / float64(ours.median())
		printGoal(w, speed >= goal.speed, "%.2f times the speed of %s; the goal is %g", speed, best.name, goal.speed)
		if goal.size > 0 {
			stored := float64(ours.stored) / float64(best.stored)
			printGoal(w, stored <= goal.size, "%.2f times the size of %s; the goal is at most %g", stored, best.name, goal.size)
		}
	}
}

func printTable(w io.Writer, title string, results []result) {
	fmt.Fprintf(w, "\n### %s\n\n| | Median | Range | Peak memory | Stored |\n|---|--:|--:|--:|--:|\n", title)
	for _, r := range results {
		fmt.Fprintf(w, "| %s | %.3f s | %.3f to %.3f s | %s | %s |\n", strings.ReplaceAll(r.name, "|", `\|`),
			r.median().Seconds(), slices.Min(r.times).Seconds(), slices.Max(r.times).Seconds(), r.peak, r.stored)
	}
	fmt.Fprintln(w)
}

func printGoal(w io.Writer, met bool, format string, args ...any) {
	verdict := "MISSED"
	if met {
		verdict = "Met"
	}
	fmt.Fprintf(w, "- %s: %s.\n", verdict, fmt.Sprintf(format, args...))
}
