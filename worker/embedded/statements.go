package embedded

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
)

// mostStatements bounds the statements that are kept: an insert has another text for each number of rows.
const mostStatements = 200

// Temporal gives both timestamps one value, so these select the same timers. Only
// the second lets SQLite seek, where the first reads every timer that it has not yet purged.
const (
	timersByScan = "((visibility_timestamp >= ? AND task_id >= ?) OR visibility_timestamp > ?)"
	timersBySeek = "visibility_timestamp >= ? AND (task_id >= ? OR visibility_timestamp > ?)"
)

// sqliteConn is what database/sql uses of the driver's connection.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// thrifty opens connections that spare SQLite needless work. Every deletion waits its turn for the one connection.
type thrifty struct {
	driver driver.Driver
	source string
}

func (t thrifty) Driver() driver.Driver { return t.driver }

func (t thrifty) Connect(context.Context) (driver.Conn, error) {
	opened, err := t.driver.Open(t.source)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method", opened), opened.Close())
	}
	return &thriftyConn{conn, map[string]statement{}}, nil
}

// thriftyConn lets each statement finish. They are short, and the driver would start a goroutine to watch each.
type thriftyConn struct {
	sqliteConn
	prepared map[string]statement
}

// borrow compiles a statement only if none is kept, since that takes longer than running it.
func (c *thriftyConn) borrow(query string) (_ statement, giveBack func(), err error) {
	kept := c.prepared[query]
	if delete(c.prepared, query); kept == nil {
		prepared, err := c.Prepare(query)
		if err != nil {
			return nil, nil, err
		}
		var ok bool
		if kept, ok = prepared.(statement); !ok {
			return nil, nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method", prepared), prepared.Close())
		}
	}
	return kept, func() {
		if c.prepared[query] == nil && len(c.prepared) < mostStatements {
			c.prepared[query] = kept
		} else {
			_ = kept.Close() // It would only repeat the error of its last run.
		}
	}, nil
}

func (c *thriftyConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	kept, giveBack, err := c.borrow(query)
	if err != nil {
		return nil, err
	}
	defer giveBack()
	return kept.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *thriftyConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	kept, giveBack, err := c.borrow(strings.Replace(query, timersByScan, timersBySeek, 1))
	if err != nil {
		return nil, err
	}
	rows, err := kept.QueryContext(context.WithoutCancel(ctx), args)
	if err != nil {
		giveBack()
		return nil, err
	}
	return borrowedRows{rows, giveBack}, nil
}

// borrowedRows keep their statement from the next query until they are closed.
type borrowedRows struct {
	driver.Rows
	giveBack func()
}

func (r borrowedRows) Close() error {
	defer r.giveBack()
	return r.Rows.Close()
}

// Close ends the statements first, or SQLite would keep the file open for them.
func (c *thriftyConn) Close() error {
	for _, kept := range c.prepared {
		_ = kept.Close() // It would only repeat the error of its last run.
	}
	return c.sqliteConn.Close()
}
