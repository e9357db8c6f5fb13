package console

import (
	"context"
	"fmt"
	"strings"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
)

// chart is storage over time, one unit wide for each day and 100 high.
type chart struct {
	Days []app.Usage
	// Top and Middle are the sizes at the two grid lines.
	Top, Middle int64
}

func (c *console) chart(ctx context.Context, repository string, days int) (chart, error) {
	usage, err := c.app.ListUsage(ctx, app.UsageQuery{Repository: repository, Days: days})
	var most int64
	for _, day := range usage {
		most = max(most, day.Bytes)
	}
	// The grid lines fall on round numbers of some binary unit.
	step := int64(1024)
	for 8*step < most {
		step *= 2
	}
	middle := (most/2/step + 1) * step
	return chart{Days: usage, Top: 2 * middle, Middle: middle}, err
}

// Line returns the points of an SVG polyline.
func (c chart) Line() string {
	var points strings.Builder
	for i, day := range c.Days {
		fmt.Fprintf(&points, "%d,%.1f ", i, 100-100*float64(day.Bytes)/float64(c.Top))
	}
	return points.String()
}

// Width is the place of the last day.
func (c chart) Width() int { return len(c.Days) - 1 }

// Change says how the size has moved from the first day to the last.
func (c chart) Change() string {
	change := c.Days[c.Width()].Bytes - c.Days[0].Bytes
	switch {
	case change > 0:
		return fmt.Sprintf("up %s in %d days", human.Size(change), len(c.Days))
	case change < 0:
		return fmt.Sprintf("down %s in %d days", human.Size(-change), len(c.Days))
	}
	return fmt.Sprintf("unchanged in %d days", len(c.Days))
}
