# Usage: run_page.rb PAGE
#
# Runs a page's Ruby examples from top to bottom, in the database that the environment names. A line that ends in
# "# => VALUE" must give a value that prints as that.

require "active_record"
require "active_record/fixtures"

ActiveRecord::Base.establish_connection(adapter: "postgresql", host: ENV.fetch("PGHOST"), port: ENV.fetch("PGPORT"))
ActiveRecord::Migration.verbose = false

$checked = 0
def check(found, expected)
  abort "expected #{expected}, found #{found.inspect}" unless found.inspect == expected
  $checked += 1
end

page = ARGV.fetch(0)
File.read(page, encoding: "utf-8").scan(/^```ruby\n(.*?)^```$/m) do |(code)|
  eval(code.gsub(/^(\S.*?)\s+# => (.*)$/) { "check((#{$1}), #{$2.dump})" }, TOPLEVEL_BINDING, page)
end
abort "#{page} has no example with a result" if $checked.zero?
