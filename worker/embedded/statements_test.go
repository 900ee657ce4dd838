package embedded

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	serverlog "go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	serversql "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/resolver"
)

func TestTemporalGetsTheTimersThatItAsksFor(t *testing.T) {
	db := newDatabase(t, filepath.Join(t.TempDir(), "temporal.db"))
	store, err := serversql.NewSQLDB(sqlplugin.DbKindMain, db.config, resolver.NewNoopResolver(), serverlog.NewNoopLogger(), metrics.NoopMetricsHandler)
	require.NoError(t, err)
	at := func(second int64) time.Time { return time.Unix(1_800_000_000+second, 0) }
	timer := func(second, id int64) []sqlplugin.TimerTasksRow {
		return []sqlplugin.TimerTasksRow{{ShardID: 1, VisibilityTimestamp: at(second), TaskID: id, Data: []byte{1}, DataEncoding: "test"}}
	}
	for _, rows := range [][]sqlplugin.TimerTasksRow{timer(0, 9), timer(1, 4), timer(1, 5), timer(1, 6), timer(2, 1), timer(3, 7)} {
		_, err = store.InsertIntoTimerTasks(t.Context(), rows)
		require.NoError(t, err)
		// A statement that has failed is used again.
		_, err = store.InsertIntoTimerTasks(t.Context(), rows)
		require.True(t, store.IsDupEntryError(err), err)
	}

	found, err := store.RangeSelectFromTimerTasks(t.Context(), sqlplugin.TimerTasksRangeFilter{
		ShardID: 1, InclusiveMinVisibilityTimestamp: at(1), InclusiveMinTaskID: 5, ExclusiveMaxVisibilityTimestamp: at(3), PageSize: 10,
	})
	require.NoError(t, err)
	var ids []int64
	for _, row := range found {
		ids = append(ids, row.TaskID)
	}
	assert.Equal(t, []int64{5, 6, 1}, ids)
	// This is how folders of format 1 hold a time, and SQLite compares it as text.
	assert.Equal(t, "2027-01-15 08:00:00+00:00", db.queryText(t, "SELECT min(visibility_timestamp) || '' FROM timer_tasks"))
}

func TestTimersAreSought(t *testing.T) {
	db := newDatabase(t, filepath.Join(t.TempDir(), "temporal.db"))
	var id, parent, unused int
	var plan string
	query := "EXPLAIN QUERY PLAN SELECT task_id FROM timer_tasks WHERE shard_id = 1 AND " + timersByScan
	require.NoError(t, db.pool.QueryRow(query, 0, 0, 0).Scan(&id, &parent, &unused, &plan))
	assert.Contains(t, plan, "shard_id=? AND visibility_timestamp>?")
}

func TestAQueryMayBeRepeatedWhileItsRowsAreOpen(t *testing.T) {
	tx, err := newDatabase(t, filepath.Join(t.TempDir(), "temporal.db")).pool.Begin()
	require.NoError(t, err)
	defer func() { assert.NoError(t, tx.Rollback()) }()
	const query = "SELECT value FROM json_each(?)"
	var inner, outer int
	require.NoError(t, tx.QueryRow(query, "[0]").Scan(&inner))
	rows, err := tx.Query(query, "[1, 2, 3]")
	require.NoError(t, err)
	defer rows.Close()
	var seen []int
	for rows.Next() {
		require.NoError(t, rows.Scan(&outer))
		require.NoError(t, tx.QueryRow(query, "[7]").Scan(&inner))
		seen = append(seen, outer, inner)
	}
	require.NoError(t, rows.Err())
	assert.Equal(t, []int{1, 7, 2, 7, 3, 7}, seen)
}

func TestMoreStatementsRunThanAreKept(t *testing.T) {
	db := newDatabase(t, filepath.Join(t.TempDir(), "temporal.db"))
	_, err := db.pool.Exec("CREATE TEMP TABLE counted (n)")
	require.NoError(t, err)
	for i := range 2 * mostStatements {
		_, err := db.pool.Exec("INSERT INTO counted VALUES (1"+strings.Repeat(" * 1", i)+" * ?)", 1)
		require.NoError(t, err)
	}
	assert.Equal(t, "400", db.queryText(t, "SELECT sum(n) FROM counted"))
}
