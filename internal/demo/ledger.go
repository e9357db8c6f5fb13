package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
)

const (
	ledgerFile = "ledger.csv"
	ledgerRows = 200_000
)

func ledgerAct() act {
	return act{title: "Back up a ledger, destroy it, and get it back", prepare: writeLedger, perform: loseLedger}
}

func writeLedger(d *demo) (string, error) {
	file, err := os.Create(d.path(ledgerFile))
	if err != nil {
		return "", err
	}
	rows := bufio.NewWriter(file)
	fmt.Fprintln(rows, "entry,account,cents,reference")
	for entry := range ledgerRows {
		fmt.Fprintf(rows, "%d,%d,%d,%016x\n", entry, rand.N(10_000), rand.N(1_000_000), rand.Uint64())
	}
	return fmt.Sprintf("[commands.ledger]\nbackup = [\"cat\", %q]", file.Name()), errors.Join(rows.Flush(), file.Close())
}

func loseLedger(ctx context.Context, d *demo) (Proof, error) {
	ledger := d.path(ledgerFile)
	before, err := sumOf(ledger)
	if err != nil {
		return Proof{}, err
	}
	d.say("%s has %d rows and SHA-256 %s.", ledgerFile, ledgerRows, before)
	if err := d.runWithEvents(ctx, "run.settled", "backup", "cmd:ledger", "--to", d.path("repository")); err != nil {
		return Proof{}, err
	}
	if err := d.run(ctx, "verify"); err != nil {
		return Proof{}, err
	}
	if err := d.run(ctx, "points"); err != nil {
		return Proof{}, err
	}

	d.say("$ rm ./%s", ledgerFile)
	if err := os.Remove(ledger); err != nil {
		return Proof{}, err
	}
	if err := d.runWithEvents(ctx, "restore.settled", "restore", "ledger", "--output", ledger); err != nil {
		return Proof{}, err
	}
	return d.prove("the restored "+ledgerFile, ledger, before)
}
