// Command manpages writes the man pages and shell completions beneath a share folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/synvault/synvault/internal/cli"
)

func main() {
	folder := func(name string) string {
		path := filepath.Join(os.Args[1], name)
		if err := os.MkdirAll(path, 0o755); err != nil {
			log.Fatal(err)
		}
		return path
	}
	root := new(cli.CLI).Root()
	root.DisableAutoGenTag = true
	if err := errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "synvault"}, folder("man/man1")),
		root.GenBashCompletionFileV2(folder("bash-completion/completions")+"/synvault", true),
		root.GenZshCompletionFile(folder("zsh/vendor-completions")+"/_synvault"),
		root.GenFishCompletionFile(folder("fish/vendor_completions.d")+"/synvault.fish", true),
	); err != nil {
		log.Fatal(err)
	}
}
