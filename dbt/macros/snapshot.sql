{# What a model that used to be a dbt snapshot brings along: that config, and that table. #}

{# Fills in the arguments that the config does not give by zipper's names. Returns the columns that the table keeps
   though they steer the merge. #}
{% macro take_snapshot_config(plan, source, table) %}
  {% set track, merge = plan.track, plan.merge %}
  {% set strategy = config.get('strategy') %}
  {% if strategy not in [none, 'check', 'timestamp'] %}
    {% do zipper.refuse("strategy must be 'check' or 'timestamp'.") %}
  {% elif strategy == 'timestamp' and not (config.get('updated_at') or 'date_column' in merge) %}
    {% do zipper.refuse("the strategy 'timestamp' needs updated_at.") %}
  {% endif %}
  {% set kept = [] %}
  {% if config.get('updated_at') %}
    {% do merge.setdefault('date_column', 'dbt_dated_at' if 'dbt_dated_at' in source.columns else config.get('updated_at')) %}
    {% do kept.append(zipper.column_named(config.get('updated_at'), source.columns)) %}
  {% endif %}

  {% set hard_deletes = config.get('hard_deletes') or ('invalidate' if config.get('invalidate_hard_deletes') else 'ignore') %}
  {% if hard_deletes not in ['ignore', 'invalidate', 'new_record'] %}
    {% do zipper.refuse("hard_deletes must be 'ignore', 'invalidate' or 'new_record'.") %}
  {% elif hard_deletes != 'ignore' and 'date_column' in merge %}
    {% do merge.setdefault('missing_at', merge.pop('extracted_at', 'now')) %}
  {% elif hard_deletes != 'ignore' %}
    {% do merge.setdefault('mode', 'snapshot') %}
  {% endif %}

  {% if config.get('check_cols') %}{% do track.setdefault('ignore', zipper.unchecked_columns(plan, source, kept)) %}{% endif %}
  {% do zipper.take_snapshot_columns(plan, source, table, strategy) %}
  {{ return(kept) }}
{% endmacro %}


{# Returns the key, and the SQL of each of its columns that the query lacks. In a snapshot's config, and only there,
   unique_key may hold expressions. Each becomes a column. #}
{% macro key_columns(columns) %}
  {% set given = config.get('unique_key') or config.get('key') %}
  {% if not given %}{% do zipper.refuse('the config needs unique_key.') %}{% endif %}
  {% set key, computed = [], {} %}
  {% for part in zipper.as_list(given) %}
    {% if config.get('strategy') and part not in columns and not modules.re.fullmatch('(\\s*(\\w+|("[^"]*")+)\\s*(,|$))+', part) %}
      {% do key.append('dbt_unique_key' ~ ('_' ~ loop.index if loop.length > 1 else '')) %}
      {% do computed.update({key[-1]: '(' ~ part ~ ')'}) %}
    {% else %}
      {% do key.append(part) %}
    {% endif %}
  {% endfor %}
  {{ return((key if computed else given, computed)) }}
{% endmacro %}


{# A snapshot takes any updated_at, and zipper none that is more than a day ahead. Such a row is dated by its run. #}
{% macro computed_date(columns) %}
  {% set name = zipper.column_named(config.get('updated_at') or '', columns) %}
  {% set type = columns.get(name, {}).get('type', '') %}
  {% if not type.startswith(('date', 'timestamp')) or zipper.given(['date_column', 'at', 'horizon', 'missing_at', 'extracted_at']) %}
    {{ return({}) }}
  {% endif %}
  {% set date = zipper.identifier(name) %}
  {{ return({'dbt_dated_at': 'CASE WHEN ' ~ date ~ " > now() + '1 day' THEN now()::" ~ modules.re.sub('\\(\\d\\)', '', type) ~ ' ELSE ' ~ date ~ ' END'}) }}
{% endmacro %}


{% macro unchecked_columns(plan, source, kept) %}
  {% if config.get('check_cols') == 'all' %}{{ return([]) }}{% endif %}
  {% set taken = zipper.columns_named(config.get('check_cols'), source.columns) %}
  {% for name in taken if name not in source.columns %}
    {% do zipper.refuse('check_cols names "' ~ name ~ '", which is no column of the query.') %}
  {% endfor %}
  {% for name in ['key', 'overwrite', 'sequence'] if name in plan.track %}
    {% do taken.extend(zipper.columns_named(plan.track[name], source.columns)) %}
  {% endfor %}
  {% for name in ['date_column', 'deleted_column', 'end_column', 'sequence_column'] if name in plan.merge %}
    {% do taken.extend(zipper.columns_named(plan.merge[name], source.columns) | reject('in', kept)) %}
  {% endfor %}
  {{ return(source.columns | reject('in', taken) | list) }}
{% endmacro %}


{# With a strategy, a new table gets a snapshot's period columns too, so that all of a project's targets look alike. #}
{% macro take_snapshot_columns(plan, source, table, strategy) %}
  {% set track = plan.track %}
  {% set renamed = config.get('snapshot_meta_column_names') or {} %}
  {% set names = {} %}
  {% for name in ['dbt_valid_from', 'dbt_valid_to', 'dbt_scd_id', 'dbt_updated_at', 'dbt_is_deleted'] %}
    {% do names.update({name: zipper.column_named(renamed.get(name) or name, table.columns)}) %}
  {% endfor %}
  {% set own = table.columns | reject('in', source.columns) | list %}
  {% if plan.merge.get('deleted_column') == names.dbt_is_deleted and names.dbt_is_deleted not in source.columns %}
    {% do plan.merge.pop('deleted_column') %}
  {% endif %}
  {% if config.get('dbt_valid_to_current') and 'open_end' not in track %}
    {% do track.update({'open_end': zipper.date_within(config.get('dbt_valid_to_current'))}) %}
  {% endif %}
  {% for name, argument in [('dbt_valid_from', 'start_column'), ('dbt_valid_to', 'end_column')] if renamed.get(name) %}
    {% do track.setdefault(argument, names[name]) %}
  {% endfor %}
  {% if table.is_tracked %}{{ return(none) }}{% endif %}

  {% set has_period = names.dbt_valid_from in own and names.dbt_valid_to in own %}
  {% if 'dbt_scd_id' in own or names.dbt_scd_id in own %}
    {% if not has_period and not config.get('start_column') %}
      {% do zipper.refuse(this ~ ' is a snapshot whose period columns have other names. Give snapshot_meta_column_names.') %}
    {% endif %}
  {% elif not has_period and not strategy %}
    {{ return(none) }}
  {% endif %}
  {% do track.setdefault('start_column', names.dbt_valid_from) %}
  {% do track.setdefault('end_column', names.dbt_valid_to) %}
  {% if zipper.column_named(track.start_column, own) not in own %}
    {% do track.setdefault('grain', zipper.type_of_updated_at(source)) %}
    {% do track.setdefault('open_end', 'null') %}
  {% endif %}
  {# dbt ends a version where the next starts, even if its times are dates. #}
  {% do track.setdefault('bounds', '[)') %}
  {% if names.dbt_is_deleted in own %}{% do track.update({'deleted_column': names.dbt_is_deleted}) %}{% endif %}
  {% do plan.obsolete.extend([names.dbt_scd_id, names.dbt_updated_at, names.dbt_is_deleted] | select('in', own)) %}
  {% do plan.update({'is_snapshot': track.end_column in own}) %}
{% endmacro %}


{# dbt gives its period columns that type. #}
{% macro type_of_updated_at(source) %}
  {% set type = source.columns.get(zipper.column_named(config.get('updated_at') or '', source.columns), {}).get('type', '') %}
  {{ return('date' if type == 'date' else 'timestamptz' if type.endswith(' with time zone') else 'timestamp') }}
{% endmacro %}


{# To dbt this setting is SQL, such as to_date('9999-12-31'). Only the date is taken from it. #}
{% macro date_within(expression) %}
  {% set found = modules.re.search('\\d{4}-\\d\\d-\\d\\d([ T][\\d:.]+)?|infinity', expression | string) %}
  {% if not found %}{% do zipper.refuse('dbt_valid_to_current holds no date such as 9999-12-31. Give open_end.') %}{% endif %}
  {{ return(found.group(0)) }}
{% endmacro %}


{# A snapshot that was given dbt_valid_to_current later on has current rows with both that end and NULL. #}
{% macro unify_open_ends(relation, track) %}
  {% set end = zipper.identifier(track.end_column) %}
  {% if 'open_end' not in track %}
    {% set far = zipper.query('SELECT max(' ~ end ~ ')::text FROM ' ~ relation ~ ' WHERE ' ~ end ~ " > now() + '50 years'") %}
    {% do track.update({'open_end': far[0][0] or 'null'}) %}
  {% endif %}
  {% if track.open_end != 'null' %}
    {% do zipper.run('UPDATE ' ~ relation ~ ' SET ' ~ end ~ ' = ' ~ zipper.literal(track.open_end) ~ ' WHERE ' ~ end ~ ' IS NULL') %}
  {% endif %}
{% endmacro %}
