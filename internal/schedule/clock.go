package schedule

import "time"

// clockSkew is how far one host's clock may run ahead of another's.
const clockSkew = time.Hour

// Future reports whether a recorded time is so far ahead that either its clock
// or this one must be wrong.
func Future(recorded, now time.Time) bool { return recorded.After(now.Add(clockSkew)) }

// LastOf returns the latest of some recorded times that is not in the [Future].
// Waiting for a time that a wrong clock wrote could stop backups for years.
func LastOf(now time.Time, recorded ...time.Time) time.Time {
	var last time.Time
	for _, t := range recorded {
		if t.After(last) && !Future(t, now) {
			last = t
		}
	}
	return last
}

// Passed reports whether a wait that began at a recorded time is over. It is
// if the time is zero or in the [Future].
func Passed(wait time.Duration, since, now time.Time) bool {
	return now.Sub(LastOf(now, since)) >= wait
}

// Backoff is a wait that grows with each failure.
type Backoff struct {
	First, Longest time.Duration
	Factor         int
}

// Delay returns the wait after so many failures in a row.
func (b Backoff) Delay(failures int) time.Duration {
	delay := b.First
	for ; failures > 1 && delay < b.Longest; failures-- {
		delay = min(delay*time.Duration(b.Factor), b.Longest)
	}
	return delay
}
