require("reflect-metadata");
const assert = require("node:assert/strict");
const test = require("node:test");
const { DataSource, EntitySchema } = require("typeorm");
const database = require("./database");

async function synchronize(url, labels, more = {}, dropsFirst = false) {
  const columns = { id: { type: "int", primary: true }, plan: { type: "enum", enum: labels }, ...more };
  const source = await new DataSource({ type: "postgres", url, entities: [new EntitySchema({ name: "users", columns })] }).initialize();
  try {
    await source.synchronize(dropsFirst);
    assert.deepEqual((await source.driver.createSchemaBuilder().log()).upQueries, []);
  } finally {
    await source.destroy();
  }
}

for (const extensionSchema of ["history", "public"]) {
  test(`synchronize keeps the history, with the extension in ${extensionSchema}`, async () => {
    const db = database(`typeorm_${extensionSchema}`, extensionSchema);
    await synchronize(db.url, ["free", "pro"]);
    db.follow();
    db.sql("INSERT INTO users VALUES (1, 'free')");
    await synchronize(db.url, ["free", "pro", "team"]);
    db.sql("UPDATE users SET plan = 'team'");
    await synchronize(db.url, ["free", "pro", "team"], { name: { type: "text", nullable: true } });
    assert.equal(db.plans(), "free team");

    const loads = db.loads();
    await synchronize(db.url, ["free", "pro", "team"], {}, true);
    assert.ok(db.loads() >= loads && loads > 0);
    db.follow();
    db.sql("INSERT INTO users VALUES (1, 'pro')");
    assert.equal(db.plans(), "free team pro");
  });
}
