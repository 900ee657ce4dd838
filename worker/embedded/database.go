package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	serverlog "go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	serversql "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
	schema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/decom-project/decom/workflows"
)

const (
	// checkBudget keeps a large database from slowing the start: what has not
	// been checked by then is taken to be sound.
	checkBudget = time.Second

	// closePatience bounds the wait for a transaction that is under way.
	closePatience = 10 * time.Second
)

// A database is a SQLite file, opened through Temporal's plugin.
type database struct {
	path   string
	config *config.SQL
	pool   *sql.DB // shared by everything that is given config
}

// openDatabase opens the database at path, after creating it if there is none.
// The caller holds the folder's lock.
func openDatabase(ctx context.Context, path string) (*database, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createDatabase(path)
	} else if err == nil {
		err = checkDatabase(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	return connectDatabase(path, map[string]string{
		"mode":         "rw",
		"journal_mode": "wal",
		// A step that was acknowledged must survive power loss. On macOS that
		// takes fullfsync too.
		"synchronous": "full",
		"fullfsync":   "on",
		// Outlasts a backup or a look with the sqlite3 shell.
		"busy_timeout": "10000",
	})
}

// createDatabase builds the schema and the namespace under another name, so
// that a file at path is always complete.
func createDatabase(path string) error {
	draft := path + ".new"
	// SQLite would replay the log of a deleted database into the new one.
	if err := removeFiles(draft, path+"-wal", path+"-shm"); err != nil {
		return err
	}
	// Created here for its mode, which SQLite copies to the log.
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	// An unfinished draft is thrown away, so it needs no crash safety.
	db, err := connectDatabase(draft, map[string]string{"journal_mode": "memory", "synchronous": "off"})
	if err != nil {
		return err
	}
	if err := cmp.Or(db.populate(), db.close()); err != nil {
		return fmt.Errorf("create database %s: %w", path, err)
	}
	return publish(draft, path)
}

func (db *database) populate() error {
	if err := schema.SetupSchema(db.config); err != nil {
		return err
	}
	attributes := map[string]enumspb.IndexedValueType{}
	for _, name := range workflows.SearchAttributes() {
		attributes[name] = enumspb.INDEXED_VALUE_TYPE_KEYWORD
	}
	ns, err := schema.NewNamespaceConfig(clusterName, namespace, false, attributes)
	if err != nil {
		return err
	}
	ns.Detail.Config.Retention = durationpb.New(retention)
	if err := schema.CreateNamespaces(db.config, ns); err != nil {
		return err
	}
	// Switched now, because the switch itself is not logged ahead.
	_, err = db.pool.Exec("PRAGMA journal_mode=wal")
	return err
}

// checkDatabase looks for damage without writing. The server would meet damage
// only later, and then retry for ever.
func checkDatabase(ctx context.Context, path string) error {
	budget, cancel := context.WithTimeout(ctx, checkBudget)
	defer cancel()
	if err := findDamage(budget, path); err != nil && budget.Err() == nil {
		return fmt.Errorf("database %s is damaged or unreadable (%w); restore it, or move %s away to start afresh",
			path, err, filepath.Dir(path))
	}
	return ctx.Err()
}

func findDamage(ctx context.Context, path string) error {
	// SQLite takes an empty file for a new database, and deletes its log.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return cmp.Or(err, errors.New("the file is empty"))
	}
	db, err := sql.Open("sqlite", "file:"+escapePath(path)+"?mode=ro&_pragma=busy_timeout(1000)")
	if err != nil {
		return err
	}
	defer db.Close()

	var found string
	if err := db.QueryRowContext(ctx, "SELECT name FROM namespaces WHERE name = ?", namespace).Scan(&found); err != nil {
		return err
	}
	if err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&found); err != nil {
		return err
	}
	if found != "ok" {
		return errors.New(strings.ReplaceAll(found, "\n", " "))
	}
	return nil
}

func connectDatabase(path string, attributes map[string]string) (*database, error) {
	// The plugin keeps one pool per connection string for the life of the
	// process, even a closed one. A pragma that SQLite ignores gets us a new one.
	attributes["decom_pool"] = "p" + rand.Text()
	cfg := &config.SQL{PluginName: sqlite.PluginName, DatabaseName: escapePath(path), ConnectAttributes: attributes}
	handle, err := serversql.NewSQLDB(sqlplugin.DbKindMain, cfg, resolver.NewNoopResolver(), serverlog.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", path, err)
	}
	shared, err := poolOf(handle)
	if err != nil {
		return nil, err
	}
	plain := shared.DB
	shared.DB = sql.OpenDB(thrifty{plain.Driver(), sourceOf(cfg)})
	shared.SetMaxOpenConns(1)
	// Closing the last connection would write the log back, so the new one is opened first.
	if err := cmp.Or(shared.Ping(), plain.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("open database %s: %w", path, err), shared.Close())
	}
	return &database{path: path, config: cfg, pool: shared.DB}, nil
}

// sourceOf is the connection string that the plugin makes of cfg.
func sourceOf(cfg *config.SQL) string {
	parameters := url.Values{"_time_format": {"sqlite"}}
	for _, name := range slices.Sorted(maps.Keys(cfg.ConnectAttributes)) {
		if value := cfg.ConnectAttributes[name]; name == "mode" {
			parameters.Set(name, value)
		} else {
			parameters.Add("_pragma", name+"="+value)
		}
	}
	return "file:" + cfg.DatabaseName + "?" + parameters.Encode()
}

// poolOf reaches for the plugin's private pool, which the plugin itself never
// closes. Closing it is the only proof that no straggler of a stopped server
// can write once the lock has passed to another process.
func poolOf(handle sqlplugin.DB) (*sqlx.DB, error) {
	field := reflect.ValueOf(handle).Elem().FieldByName("db")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*sqlx.DB]() {
		return nil, fmt.Errorf("the SQLite plugin's %T no longer keeps its pool in the field db", handle)
	}
	return (*sqlx.DB)(field.UnsafePointer()), nil
}

// close returns nil only when this process can no longer write the file.
func (db *database) close() error {
	if err := db.pool.Close(); err != nil {
		return fmt.Errorf("close database %s: %w", db.path, err)
	}
	// Close refuses new work, but does not wait for an open transaction.
	for start := time.Now(); db.pool.Stats().OpenConnections > 0; time.Sleep(time.Millisecond) {
		if time.Since(start) > closePatience {
			return fmt.Errorf("close database %s: a transaction is still open after %s", db.path, closePatience)
		}
	}
	return nil
}

// escapePath prepares a path for a file: URI, where ?, # and % have meanings,
// and where a drive letter follows a slash.
func escapePath(path string) string {
	if filepath.VolumeName(path) != "" {
		path = "/" + filepath.ToSlash(path)
	}
	return (&url.URL{Path: path}).EscapedPath()
}
