package cli

import (
	"os"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// bar shows progress on a terminal. Elsewhere it is nil and does nothing.
type bar struct {
	progress *mpb.Progress
	bar      *mpb.Bar
}

func (c *CLI) newBar(name string) *bar {
	if terminal, isFile := c.stderr.(*os.File); !isFile || !term.IsTerminal(int(terminal.Fd())) {
		return nil
	}
	// A command's output has no size until it ends.
	sized := func(shown decor.Decorator) decor.Decorator {
		return decor.Any(func(statistics decor.Statistics) string {
			if statistics.Total <= statistics.Current || statistics.Current == 0 {
				return ""
			}
			text, _ := shown.Decor(statistics)
			return text
		})
	}
	progress := mpb.New(mpb.WithOutput(c.stderr), mpb.WithWidth(32))
	return &bar{progress: progress, bar: progress.AddBar(0,
		mpb.PrependDecorators(decor.Name(printable(name), decor.WCSyncSpaceR)),
		mpb.AppendDecorators(
			decor.CurrentKibiByte("% .1f"),
			sized(decor.TotalKibiByte(" of % .1f")),
			decor.AverageSpeed(decor.SizeB1024(0), "  % .1f"),
			sized(decor.Meta(decor.AverageETA(decor.ET_STYLE_GO), func(left string) string { return "  " + left + " left" })),
		),
	)}
}

func (b *bar) set(done, total int64) {
	if b != nil {
		b.bar.SetTotal(total, false)
		b.bar.SetCurrent(done)
	}
}

func (b *bar) remove() {
	if b != nil {
		b.bar.Abort(true)
		b.progress.Wait()
	}
}
