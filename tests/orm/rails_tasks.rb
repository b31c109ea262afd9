# Goes on from the how-to. Fixtures, truncation and a schema load each leave the history equal to its table, and list
# the time in which it was not as a gap.

require "fileutils"
require "stringio"

database = ActiveRecord::Base.connection
current = -> { database.select_values("SELECT email FROM history.accounts_history WHERE end_date > now() ORDER BY 1") }
gaps = -> { database.select_value("SELECT count(*) FROM history.zipper_gaps('accounts')") }
problems = lambda do
  database.select_value(<<~SQL)
    SELECT (SELECT count(*) FROM history.zipper_check('history.accounts_history'))
      + (SELECT count(*) FROM history.zipper_health WHERE problem IS NOT NULL)
      + (SELECT count(*) FROM history.zipper_gaps('accounts') WHERE until IS NULL OR until = 'infinity')
  SQL
end

FileUtils.mkdir("fixtures")
File.write("fixtures/accounts.yml", "one:\n  email: one@example.com\ntwo:\n  email: two@example.com\n")
ActiveRecord::FixtureSet.create_fixtures("fixtures", ["accounts"], "accounts" => Account)
check [current.call, gaps.call, problems.call], '[["one@example.com", "two@example.com"], 1, 0]'

# A test runs in a transaction that is rolled back, and sees its own versions meanwhile.
Account.transaction(joinable: false) do
  Account.create!(email: "own@example.com")
  check current.call, '["one@example.com", "own@example.com", "two@example.com"]'
  raise ActiveRecord::Rollback
end
check current.call, '["one@example.com", "two@example.com"]'

database.truncate_tables(*database.tables)
check [current.call, gaps.call, problems.call], "[[], 2, 0]"

Account.create!(email: "before@example.com")
schema = ActiveRecord::SchemaDumper.dump(database, StringIO.new).string
check schema.scan(/create_table "(.*?)"/).flatten, '["accounts"]'
eval(schema)
check [current.call, gaps.call, problems.call], "[[], 2, 0]"
Account.create!(email: "after@example.com")
check current.call, '["after@example.com"]'
check database.select_value("SELECT count(*) FROM history.accounts_history WHERE email LIKE 'before%'"), "1"
puts "ok: fixtures, truncate_tables and a schema load"
