const assert = require("node:assert/strict");
const test = require("node:test");
const { DataTypes, Sequelize } = require("sequelize");
const database = require("./database");

test("sync keeps the history, also when it drops the table and its enum", async (context) => {
  const db = database("sequelize");
  const sequelize = new Sequelize(db.url, { logging: false });
  context.after(() => sequelize.close());
  const define = (...labels) => sequelize.define("user", { plan: DataTypes.ENUM(...labels) }, { timestamps: false });

  await define("free", "pro").sync();
  db.follow();
  await sequelize.models.user.create({ plan: "free" });
  define("free", "pro", "team");
  await sequelize.sync({ alter: true });
  await sequelize.models.user.upsert({ id: 1, plan: "team" });
  assert.equal(db.plans(), "free team");

  await sequelize.sync({ force: true });
  db.follow();
  await sequelize.models.user.create({ plan: "pro" });
  assert.equal(db.plans(), "free team pro");

  await sequelize.getQueryInterface().dropAllTables();
  await sequelize.getQueryInterface().dropAllEnums();
  assert.equal(db.plans(), "free team pro");
});
