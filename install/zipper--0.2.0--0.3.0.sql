\echo Use "ALTER EXTENSION zipper UPDATE" to load this file. \quit
