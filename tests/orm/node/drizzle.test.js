const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const test = require("node:test");
const database = require("./database");

// With --force, it drops what it likes without asking. It exits with 0 even if a statement fails.
function push(url, models) {
  const config = { dialect: "postgresql", schema: "./models.js", dbCredentials: { url }, schemaFilter: ["public"] };
  writeFileSync("drizzle.config.json", JSON.stringify(config));
  writeFileSync("models.js", `const { integer, pgEnum, pgTable, text } = require("drizzle-orm/pg-core"); ${models}`);
  const run = spawnSync("node_modules/.bin/drizzle-kit", ["push", "--force"], { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  assert.doesNotMatch(run.stdout + run.stderr, /error/i);
  return run.stdout;
}

const users = (labels, more = "") => `exports.plan = pgEnum("plan", ${JSON.stringify(labels)});
  exports.users = pgTable("users", { id: integer().primaryKey(), plan: exports.plan(), ${more} });`;

test("push keeps the history, also when it drops the table and its enum", () => {
  const db = database("drizzle");
  push(db.url, users(["free", "pro"]));
  db.follow();
  db.sql("INSERT INTO users VALUES (1, 'free')");
  assert.match(push(db.url, users(["free", "pro"])), /No changes detected/);
  assert.match(push(db.url, users(["free", "pro", "team"], "name: text()")), /Changes applied/);
  db.sql("UPDATE users SET plan = 'team'");
  assert.equal(db.plans(), "free team");

  // To remove a label, it takes the column through text.
  assert.match(push(db.url, users(["free", "team"], "name: text()")), /Changes applied/);
  assert.equal(db.plans(), "free team");

  const loads = db.loads();
  assert.match(push(db.url, ""), /Changes applied/);
  assert.equal(db.sql("SELECT num_nulls(to_regclass('users'), to_regtype('plan'))"), "2");
  assert.equal(db.plans(), "free team");
  assert.ok(db.loads() >= loads && loads > 0);
});
