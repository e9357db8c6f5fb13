// Package sample writes the SQL of a toy workflow engine whose tables have the
// shape that the zenbpm profile expects. The demo and the tests run it.
package sample

import "fmt"

// Schema creates the tables, and records that as migration 0000.
const Schema = `
CREATE TABLE migration (name TEXT PRIMARY KEY, ran_at INTEGER NOT NULL);
INSERT INTO migration VALUES ('0000_init.up.sql', 0);
CREATE TABLE process_definition (
	key INTEGER PRIMARY KEY, version INTEGER NOT NULL, bpmn_process_id TEXT NOT NULL,
	bpmn_data TEXT NOT NULL, bpmn_checksum BLOB NOT NULL);
CREATE TABLE dmn_resource_definition (
	key INTEGER PRIMARY KEY, version INTEGER NOT NULL, dmn_resource_definition_id TEXT NOT NULL);
CREATE TABLE decision_definition (
	key INTEGER PRIMARY KEY, version INTEGER NOT NULL, decision_id TEXT NOT NULL,
	dmn_resource_definition_key INTEGER NOT NULL REFERENCES dmn_resource_definition);
CREATE TABLE process_instance (
	key INTEGER PRIMARY KEY, process_definition_key INTEGER NOT NULL REFERENCES process_definition);
CREATE TABLE message_subscription (
	key INTEGER PRIMARY KEY, process_definition_key INTEGER NOT NULL, process_instance_key INTEGER,
	name TEXT NOT NULL, state INTEGER NOT NULL, created_at INTEGER NOT NULL, correlation_key TEXT);
CREATE TABLE message_subscription_pointer (
	name TEXT NOT NULL, correlation_key TEXT NOT NULL, state INTEGER NOT NULL, created_at INTEGER NOT NULL,
	message_subscription_key INTEGER NOT NULL, PRIMARY KEY (name, correlation_key));`

// Key returns the nth key that a partition makes, or for partition 0 the nth
// key of a definition. Like ZenBPM's, it does not fit in a float64.
func Key(partition, n int) int64 { return 1<<60 | int64(n)<<22 | int64(partition)<<12 | 1 }

// Process deploys a version of a process on one partition.
func Process(key int64, id string, version int) string {
	return fmt.Sprintf("INSERT INTO process_definition VALUES (%d, %d, %s, '<definitions/>', x'00ff10');", key, version, text(id))
}

// Decisions deploys a DMN resource of one decision on one partition.
func Decisions(key, decisionKey int64, id string) string {
	return fmt.Sprintf("INSERT INTO dmn_resource_definition VALUES (%[1]d, 1, %[3]s);"+
		"INSERT INTO decision_definition VALUES (%[2]d, 1, %[3]s, %[1]d);", key, decisionKey, text(id))
}

// Subscription is an instance that waits for a message.
type Subscription struct {
	Key, Definition, CreatedAt int64
	Name, CorrelationKey       string
}

// Pointer is written first, on the message's home partition.
func (s Subscription) Pointer() string {
	return fmt.Sprintf("INSERT OR REPLACE INTO message_subscription_pointer VALUES (%s, %s, 1, %d, %d);",
		text(s.Name), text(s.CorrelationKey), s.CreatedAt, s.Key)
}

// Start is written second, on the instance's own partition.
func (s Subscription) Start() string {
	return fmt.Sprintf("INSERT INTO process_instance VALUES (%[1]d, %[2]d);"+
		"INSERT INTO message_subscription VALUES (%[1]d, %[2]d, %[1]d, %[3]s, 1, %[4]d, %[5]s);",
		s.Key, s.Definition, text(s.Name), s.CreatedAt, text(s.CorrelationKey))
}

// Complete ends the wait, and leaves the pointer for the engine to update later.
func (s Subscription) Complete() string {
	return fmt.Sprintf("UPDATE message_subscription SET state = 4 WHERE key = %d;", s.Key)
}

func text(value string) string { return fmt.Sprintf("CAST(x'%x' AS TEXT)", value) }
