// A new database with the README's set-up, and what its history shows.
const { execFileSync } = require("node:child_process");

module.exports = function database(name, extensionSchema = "history") {
  const run = (...command) => execFileSync(command[0], command.slice(1), { encoding: "utf8", stdio: "pipe" }).trim();
  const sql = (query) => run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", name, "-c", query);
  run("createdb", name);
  sql(`CREATE SCHEMA history; CREATE EXTENSION zipper SCHEMA ${extensionSchema}`);
  return {
    url: `postgres://${process.env.PGUSER}@${process.env.PGHOST}:${process.env.PGPORT}/${name}`,
    sql,
    follow: () => sql(`SELECT ${extensionSchema}.zipper_follow('users', 'history.users')`),
    plans: () => sql("SELECT string_agg(plan::text, ' ' ORDER BY start_date) FROM history.users"),
    loads: () => Number(sql(`SELECT count(*) FROM ${extensionSchema}.zipper_loads('history.users')`)),
  };
};
