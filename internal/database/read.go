package database

import "errors"

// ErrNotFound is returned when a row that was asked for does not exist.
var ErrNotFound = errors.New("not found")

// List returns every row of a query. fields gives a pointer into the row for each column.
func List[T any](db *DB, fields func(*T) []any, query string, args ...any) ([]T, error) {
	statement, err := db.prepare(query)
	if err != nil {
		return nil, db.Explain(err)
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, db.Explain(err)
	}
	defer rows.Close()
	var all []T
	var row, zero T
	pointers := fields(&row)
	for rows.Next() {
		row = zero
		if err := rows.Scan(pointers...); err != nil {
			return nil, db.Explain(err)
		}
		all = append(all, row)
	}
	return all, db.Explain(rows.Err())
}

// One returns the first row of a query, or ErrNotFound.
func One[T any](db *DB, fields func(*T) []any, query string, args ...any) (T, error) {
	var zero T
	all, err := List(db, fields, query, args...)
	if err != nil {
		return zero, err
	}
	if len(all) == 0 {
		return zero, ErrNotFound
	}
	return all[0], nil
}

// Values is List for a query of one column.
func Values[T any](db *DB, query string, args ...any) ([]T, error) {
	return List(db, oneColumn[T], query, args...)
}

// Value is One for a query of one column.
func Value[T any](db *DB, query string, args ...any) (T, error) {
	return One(db, oneColumn[T], query, args...)
}

// Exists reports whether a query has any row.
func Exists(db *DB, query string, args ...any) (bool, error) {
	return Value[bool](db, "SELECT EXISTS ("+query+")", args...)
}

func oneColumn[T any](value *T) []any { return []any{value} }
