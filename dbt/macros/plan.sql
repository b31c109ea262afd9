{# From the model's config to the arguments of zipper_track and zipper_merge. Changes nothing. #}

{% macro track_arguments() %}
  {{ return(['start_column', 'end_column', 'current_column', 'grain', 'bounds', 'open_end', 'ignore', 'overwrite', 'time_zone',
             'max_deleted', 'audit', 'journal', 'sequence', 'horizon', 'protect', 'retain']) }}
{% endmacro %}


{% macro merge_arguments() %}
  {{ return(['at', 'mode', 'date_column', 'deleted_column', 'sequence_column', 'scope', 'partial', 'ignore_nulls',
             'extra_columns', 'dry_run', 'force', 'missing_at', 'deleted_values', 'unchanged_marker', 'missing_columns',
             'duplicates', 'max_rejected', 'extracted_at']) }}
{% endmacro %}


{# Returns:
     track, merge   the named arguments
     stored         the query's columns that the table keeps
     obsolete       the columns that adoption removes
     is_snapshot    whether a table of dbt's snapshots is being adopted
     is_dry_run #}
{% macro plan(source, table) %}
  {% do zipper.refuse_misspelt_config() %}
  {% do zipper.refuse_foreign_config() %}
  {% set track, merge = zipper.given(zipper.track_arguments()), zipper.given(zipper.merge_arguments()) %}
  {% do track.update({'key': source.key}) %}
  {% do track.setdefault('protect', true) %}
  {% if config.get('on_schema_change') == 'fail' %}
    {% do merge.setdefault('extra_columns', 'refuse') %}
    {% do merge.setdefault('missing_columns', 'refuse') %}
  {% endif %}
  {% if not zipper.is_on(merge, 'partial') %}{% do merge.setdefault('missing_columns', 'null') %}{% endif %}
  {% if 'deleted_values' in merge %}{% do merge.update({'deleted_values': zipper.as_list(merge.deleted_values)}) %}{% endif %}

  {% set known = source.columns | list + table.columns | list %}
  {# Both functions have an end_column. Only a merge's can be a column of the query. #}
  {% if 'end_column' in track and zipper.column_named(track.end_column, known) in source.columns %}
    {% do merge.update({'end_column': track.pop('end_column')}) %}
  {% endif %}
  {% set plan = {'track': track, 'merge': merge, 'obsolete': [], 'is_snapshot': false,
                 'is_dry_run': zipper.is_on(merge, 'dry_run')} %}
  {% set kept = zipper.take_snapshot_config(plan, source, table) %}
  {# These others say that the rows' dates are the times of snapshots, or the starts of periods. #}
  {% if 'date_column' in merge and not ['at', 'missing_at', 'end_column'] | select('in', merge) | list
        and merge.get('mode', '') | lower != 'snapshot' %}
    {% do merge.setdefault('extracted_at', 'now') %}
  {% endif %}
  {% if merge.get('missing_columns', '') | lower == 'null' %}{% do zipper.compare_removed_columns(track, source, table) %}{% endif %}
  {% if not table.is_tracked %}{% do zipper.plan_adoption(plan, source, table) %}{% endif %}

  {% for name in ['key', 'ignore', 'overwrite', 'sequence'] if name in track %}
    {% do kept.extend(zipper.spell_list(track, name, known)) %}
  {% endfor %}
  {% if 'scope' in merge %}{% do zipper.spell_list(merge, 'scope', known) %}{% endif %}
  {% set steering = zipper.spell_list(merge, 'sequence_column', known) if 'sequence_column' in merge else [] %}
  {# zipper takes one sequence column by its plain name. #}
  {% if steering | length == 1 %}{% do merge.update({'sequence_column': steering[0]}) %}{% endif %}
  {% for name in ['date_column', 'deleted_column', 'end_column'] if name in merge %}
    {% do steering.append(zipper.column_named(merge[name], known)) %}
  {% endfor %}
  {% do plan.update({'stored': source.columns | reject('in', steering | reject('in', kept) | list) | list}) %}
  {% do zipper.refuse_period_conflicts(plan, table) %}
  {{ return(plan) }}
{% endmacro %}


{# A column that opens no version would be set to NULL in place once the query lacks it. Compared, it keeps its past. #}
{% macro compare_removed_columns(track, source, table) %}
  {% set removed = [] %}
  {% for name, column in table.columns.items() if name not in source.columns and not column.has_default %}
    {% do removed.append(name) %}
  {% endfor %}
  {% for setting in ['ignore', 'overwrite'] %}
    {% set names = zipper.columns_named(track.get(setting, table.settings.get(setting, [])), table.columns) %}
    {% if names | select('in', removed) | list %}{% do track.update({setting: names | reject('in', removed) | list}) %}{% endif %}
  {% endfor %}
{% endmacro %}


{# The arguments that only a table's first zipper_track gets. #}
{% macro plan_adoption(plan, source, table) %}
  {% set track, merge = plan.track, plan.merge %}
  {% do track.update(zipper.given(['since', 'repair', 'complete_until'])) %}
  {# zipper_track would take the query's own column of that name for the flag. #}
  {% if 'is_current' in source.columns and merge.get('extra_columns', '') | lower != 'skip' %}
    {% do track.setdefault('current_column', '') %}
  {% endif %}
  {# Else the rows of an ordinary table would start today, and hide a first load for an earlier day. #}
  {% if 'at' in merge %}{% do track.setdefault('since', merge.at) %}{% endif %}
  {% if 'date_column' in merge and 'since' not in track and table.exists
        and zipper.column_named(track.get('start_column', 'start_date'), table.columns) not in table.columns
        and zipper.query('SELECT 1 FROM ' ~ this ~ ' LIMIT 1') %}
    {% do zipper.refuse('the rows of ' ~ this ~ ' would start today, and hide every change that is dated earlier. '
                        ~ 'Set since to a time before those changes, or drop the table.') %}
  {% endif %}
  {# Rows that have their own dates do not show that the table was complete at any time. #}
  {% if 'date_column' in merge %}{% do track.setdefault('complete_until', '-infinity') %}{% endif %}

  {% set marker = zipper.column_named(merge.get('deleted_column', ''), table.columns) %}
  {% if marker in table.columns and marker not in source.columns %}
    {% do track.update({'deleted_column': merge.pop('deleted_column')}) %}
    {% do plan.obsolete.append(marker) %}
  {% endif %}
{% endmacro %}


{% macro given(names) %}
  {% set values = {} %}
  {% for name in names if config.get(name) is not none %}
    {% if config.get(name) is mapping %}{% do zipper.refuse(name ~ ' cannot be a dictionary.') %}{% endif %}
    {% do values.update({name: config.get(name)}) %}
  {% endfor %}
  {{ return(values) }}
{% endmacro %}


{# var() and env_var() give text, and to Jinja the text 'false' is true. #}
{% macro is_on(values, name) %}
  {% set value = values.get(name, false) | string | lower %}
  {% if value not in ['true', 'false'] %}{% do zipper.refuse(name ~ ' must be true or false.') %}{% endif %}
  {{ return(value == 'true') }}
{% endmacro %}


{% macro as_list(value) %}
  {{ return(value if value is sequence and value is not string else [value]) }}
{% endmacro %}


{# The name as it is, if there is such a column, and otherwise as SQL would read it. #}
{% macro column_named(name, columns) %}
  {% set name = name | string %}
  {% if name in columns %}{{ return(name) }}{% endif %}
  {% set name = name | trim %}
  {{ return(name[1:-1].replace('""', '"') if name.startswith('"') and name.endswith('"') else name | lower) }}
{% endmacro %}


{# From a list of names, or from one text with commas. #}
{% macro columns_named(value, columns) %}
  {% set is_text = value is string and value not in columns %}
  {% set items = modules.re.findall('(?:"[^"]*"|[^,])+', value) if is_text else zipper.as_list(value) %}
  {% set names = [] %}
  {% for name in items %}
    {% do names.append(zipper.column_named(name, columns)) %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}


{# Rewrites an argument that lists columns in zipper's spelling, and returns their names. #}
{% macro spell_list(arguments, name, columns) %}
  {% set names = zipper.columns_named(arguments[name], columns) %}
  {% do arguments.update({name: zipper.identifiers(names)}) %}
  {{ return(names) }}
{% endmacro %}
