{# What a run refuses: config that would be passed over in silence, and a run that would rewrite an earlier day. #}

{# dbt takes any name for config, so only a name that is nearly one of these can be told to be a mistake. #}
{% macro refuse_misspelt_config() %}
  {% set names = zipper.track_arguments() + zipper.merge_arguments() + [
    'unique_key', 'key', 'views', 'since', 'repair', 'complete_until', 'strategy', 'updated_at', 'check_cols', 'hard_deletes',
    'invalidate_hard_deletes', 'dbt_valid_to_current', 'snapshot_meta_column_names', 'indexes'] %}
  {% set of_dbt = ['access', 'alias', 'batch_size', 'begin', 'column_types', 'concurrent_batches', 'contract', 'database', 'docs',
    'enabled', 'event_time', 'freshness', 'full_refresh', 'grants', 'group', 'incremental_strategy', 'lookback', 'materialized', 'meta',
    'on_configuration_change', 'on_schema_change', 'packages', 'persist_docs', 'post-hook', 'pre-hook', 'quoting', 'schema', 'tags'] %}
  {% for given in model.config if given not in names and given not in of_dbt %}
    {% for name in names if zipper.is_near(given, name) %}
      {% do zipper.refuse('there is no config "' ~ given ~ '". Did you mean "' ~ name ~ '"?') %}
    {% endfor %}
  {% endfor %}
{% endmacro %}


{% macro is_near(given, name) %}
  {% set left, right = modules.re.sub('[-_ ]', '', given | lower), name.replace('_', '') %}
  {% if right | length < 4 %}{{ return(left in [right, right ~ 's']) }}{% endif %}
  {% set shortened = modules.re.sub('col(umn)?s?$', '', left) == modules.re.sub('col(umn)?s?$', '', right) %}
  {{ return((shortened and 'col' in left) or zipper.is_within_edits(left, right, 1 if right | length < 6 else 2)) }}
{% endmacro %}


{# An edit adds, drops or replaces a letter, or swaps two. #}
{% macro is_within_edits(left, right, edits) %}
  {% if left == right %}{{ return(true) }}{% endif %}
  {% if edits == 0 or (left | length - right | length) | abs > edits %}{{ return(false) }}{% endif %}
  {% set rest = namespace(left=left, right=right) %}
  {% for letter in left if rest.left[:1] == rest.right[:1] %}
    {% set rest.left, rest.right = rest.left[1:], rest.right[1:] %}
  {% endfor %}
  {% set a, b = rest.left, rest.right %}
  {% if edits == 1 %}{{ return(a[1:] in [b, b[1:]] or a == b[1:] or a[1:2] ~ a[:1] ~ a[2:] == b) }}{% endif %}
  {% for one, other in [(a[1:], b), (a, b[1:]), (a[1:], b[1:]), (a[1:2] ~ a[:1] ~ a[2:], b)] %}
    {% if zipper.is_within_edits(one, other, edits - 1) %}{{ return(true) }}{% endif %}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{% macro refuse_foreign_config() %}
  {% set instead = {
    'unlogged': 'A crash would empty the history.',
    'merge_update_columns': 'Name the other columns in ignore or overwrite, or leave them out of the query.',
    'merge_exclude_columns': 'Name those columns in ignore or overwrite, or leave them out of the query.',
    'incremental_predicates': 'Put the condition into the query.'} %}
  {% for name, advice in instead.items() if config.get(name) %}
    {% do zipper.refuse(name ~ ' does not apply to a history. ' ~ advice) %}
  {% endfor %}
  {% if config.get('on_schema_change') == 'sync_all_columns' %}
    {% do zipper.refuse("on_schema_change cannot be 'sync_all_columns', as a history keeps the columns that it has.") %}
  {% endif %}
  {% for name, own in [('target_schema', this.schema), ('target_database', this.database)]
     if config.get(name) and config.get(name) != own %}
    {% do zipper.refuse(name ~ ' does not apply to a model, and this one is built as ' ~ this ~ '. Give '
                        ~ name.replace('target_', '') ~ ' instead.') %}
  {% endfor %}
{% endmacro %}


{% macro refuse_period_conflicts(plan, table) %}
  {% set track = plan.track %}
  {% for setting, usual in [('start', 'start_date'), ('end', 'end_date'), ('current', '')] %}
    {% set argument = setting ~ '_column' %}
    {% set name = table.settings.get(setting, []) | join if table.is_tracked
                  else zipper.column_named(track.get(argument, usual), plan.stored + table.columns | list) %}
    {% if name in plan.stored and not (table.exists and plan.merge.get('extra_columns', '') | lower == 'skip') %}
      {% do zipper.refuse('the query has a column "' ~ name ~ '", which is the name of the history\'s ' ~ argument ~ '. Rename it in the query'
                          ~ ('.' if table.is_tracked else ", or set " ~ argument ~ " to another name in the config.")) %}
    {% endif %}
    {% if setting == 'start' and name in table.columns and config.get('grain') %}
      {% set type = table.columns[name].type %}
      {% if not zipper.query('SELECT ' ~ zipper.literal(track.grain) ~ '::regtype = ' ~ zipper.literal(type) ~ '::regtype')[0][0] %}
        {% do zipper.refuse('grain cannot be ' ~ track.grain ~ ', as column "' ~ name ~ '" of ' ~ this ~ ' is ' ~ type
                            ~ '. Call zipper_untrack and retype the period columns first, or remove grain from the config.') %}
      {% endif %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# A query gives the rows as they are now. Run for a day that has been loaded, and is not the latest, it would put them in
   place of that day's. This runs before the merge, and returns the day if it is such a one. #}
{% macro earlier_loaded_day(relation, plan, extension) %}
  {% set at = plan.merge.get('at') or plan.merge.get('missing_at') or plan.merge.get('extracted_at') or 'now' %}
  {% if zipper.is_on(plan.merge, 'force') or at == 'now' %}{{ return(none) }}{% endif %}
  {% set statement %}
    SELECT day::text FROM {{ zipper.function_call(extension, 'zipper_loads', [relation]) }},
      CAST({{ zipper.literal(at) }}::timestamptz AS date) day
    WHERE action = 'merge' AND NOT undone GROUP BY day HAVING bool_or(at::date = day) AND max(at::date) > day
  {% endset %}
  {% set rows = zipper.query(statement) %}
  {{ return(rows[0][0] if rows else none) }}
{% endmacro %}


{# The server raises it, so that it has the SQLSTATE of the other guards. #}
{% macro refuse_earlier_day(relation, day, keys) %}
  {% set message = 'zipper: this run would change %d of the keys that %s holds for %s, and later days have been loaded since'
                   % (keys, relation, day) %}
  {% set body = "BEGIN RAISE integrity_constraint_violation USING MESSAGE = " ~ zipper.literal(message)
                ~ ", HINT = 'Set force=true if the query really gives the rows of that day.'; END" %}
  {% do zipper.run('DO ' ~ zipper.literal(body)) %}
{% endmacro %}
